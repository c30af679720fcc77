package route

// SplitsLike reports whether both layouts give every row the same shard number,
// or both give every shard all rows. Where the shards are plays no part.
func (l *Layout) SplitsLike(other *Layout) bool {
	if l.rule == nil || other.rule == nil {
		return l.spec.Route == other.spec.Route
	}
	return l.splitting == other.splitting && len(l.shards) == len(other.shards)
}

// Resized returns the layout's route over another number of shards in one database.
// It is nil if the route has more to say about its shards than how many there are.
func (l *Layout) Resized(shards int) *Layout {
	s := l.spec
	if s.Route != Mod && s.Route != Hash && s.Route != Ring {
		return nil
	}
	s.Table, s.Databases, s.Shards, s.Name, s.Placement, s.Gene = "resized", 1, shards, "", Placement{}, Gene{}
	resized, _ := New(s) // Weights, or too many shards, leave it nil.
	return resized
}
