//go:build !soak

package tables

const seeds = 4
