//go:build soak

package mysqlrow_test

func init() { seeds = 8 }
