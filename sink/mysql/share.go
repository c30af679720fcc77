package mysql

import "slices"

// shareOut deals the copied writes into at most that many runs of about equal bytes.
// It makes none if there are too few writes for two.
func shareOut(parts []part, most int) (shares [][]part, left []part) {
	size := 0
	for _, p := range parts {
		for _, write := range p.writes {
			if write.Copied {
				size += len(write.Row)
			}
		}
	}
	count := min(most, size/loadBytes)
	if count < 2 {
		return nil, parts
	}
	shares = make([][]part, count)
	dealt := 0
	for _, p := range parts {
		rest := part{writer: p.writer, group: p.group}
		for _, write := range p.writes {
			if !write.Copied {
				rest.writes = append(rest.writes, write)
				continue
			}
			share := &shares[dealt*count/size]
			if n := len(*share); n == 0 || (*share)[n-1].group != p.group {
				*share = append(*share, part{writer: p.writer, group: p.group})
			}
			last := &(*share)[len(*share)-1]
			last.writes, dealt = append(last.writes, write), dealt+len(write.Row)
		}
		if len(rest.writes) > 0 {
			left = append(left, rest)
		}
	}
	return slices.DeleteFunc(shares, func(share []part) bool { return share == nil }), left
}
