package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
)

// samples emits metrics that share labels.
type samples struct {
	out           chan<- prometheus.Metric
	names, values []string
}

func (s samples) with(name, value string) samples {
	return samples{s.out, append(slices.Clip(s.names), name), append(slices.Clip(s.values), value)}
}

func (s samples) emit(name, help string, kind prometheus.ValueType, value float64) {
	desc := prometheus.NewDesc("syncer_"+name, help, s.names, nil)
	metric, err := prometheus.NewConstMetric(desc, kind, value, s.values...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s.out <- metric
}

func (s samples) gauge(name, help string, value float64) {
	s.emit(name, help, prometheus.GaugeValue, value)
}

func (s samples) known(name, help string, value *float64) {
	if value != nil {
		s.gauge(name, help, *value)
	}
}

func (s samples) counter(name, help string, value int64) {
	s.emit(name, help, prometheus.CounterValue, float64(value))
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
