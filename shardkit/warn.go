package shardkit

import (
	"sync"
	"time"
)

// warnings remembers when each message was last logged.
type warnings struct {
	mu sync.Mutex
	at map[string]time.Time
}

// due reports whether a message is to be logged now, which is at most once a minute.
func (w *warnings) due(message string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.at[message]) < time.Minute {
		return false
	}
	if w.at == nil {
		w.at = map[string]time.Time{}
	}
	w.at[message] = time.Now()
	return true
}

func (k *Kit) warn(message string, err error) {
	if k.life.Err() == nil && k.warned.due(message) {
		k.options.Log.Warn(message, "pipeline", k.pipeline.Name, "error", err)
	}
}
