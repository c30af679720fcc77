package source

import "slices"

// Host is one server of a store, connected.
type Host struct {
	Server
	Name string
	// Databases are the indexes of the store's databases on this server, ascending.
	Databases []int
	Open      Opener
	// OpenBulk serves the copy, and may reach a replica.
	OpenBulk Opener
}

// ID stands for the host in checkpoints.
func (h *Host) ID() int { return h.Databases[0] }

// Holds reports whether the store's database of that index is on the host.
func (h *Host) Holds(database int) bool { return slices.Contains(h.Databases, database) }
