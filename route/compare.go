package route

// SplitsLike reports whether both layouts give every row the same shard number,
// or both give every shard all rows. Where the shards are plays no part.
func (l *Layout) SplitsLike(other *Layout) bool {
	if l.rule == nil || other.rule == nil {
		return l.route == other.route
	}
	return l.splitting() == other.splitting() && len(l.shards) == len(other.shards)
}
