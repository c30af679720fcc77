package testbed

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Kafka is a cluster of in-process brokers that speak Kafka's protocol on loopback.
// They replicate nothing. The embedded cluster injects faults and moves partitions.
type Kafka struct {
	*kfake.Cluster
	down  atomic.Bool
	conns sync.Map // of open net.Conn
}

// StartKafka starts three brokers, unless the options say otherwise.
func StartKafka(options ...kfake.Opt) (*Kafka, error) {
	k := new(Kafka)
	listen := kfake.ListenFn(func(network, address string) (net.Listener, error) {
		listener, err := net.Listen(network, address) //nolint:noctx // kfake gives no context.
		return outageListener{listener, k}, err
	})
	var err error
	k.Cluster, err = kfake.NewCluster(append([]kfake.Opt{listen}, options...)...)
	return k, err
}

// Down ends every connection, and each new one until Up. The brokers keep their records.
func (k *Kafka) Down() {
	k.down.Store(true)
	k.conns.Range(func(conn, _ any) bool {
		k.conns.Delete(conn)
		_ = conn.(net.Conn).Close()
		return true
	})
}

// Up ends an outage.
func (k *Kafka) Up() { k.down.Store(false) }

type outageListener struct {
	net.Listener
	kafka *Kafka
}

func (l outageListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.kafka.conns.Store(conn, true); !l.kafka.down.Load() {
			return conn, nil
		}
		if err := conn.Close(); err != nil && !errors.Is(err, net.ErrClosed) {
			return nil, err
		}
	}
}
