package route

import "fmt"

const maxSlots = 1 << 20

// slotsRule gives a key one of a fixed number of slots, and each slot a shard.
func slotsRule(s *Spec, problems *findings) *rule {
	if s.Shards == 0 {
		for _, run := range s.SlotMap {
			s.Shards = max(s.Shards, run.To+1)
		}
	}
	if s.Slots < s.count() || s.Slots > maxSlots {
		return problems.refuse("slots", fmt.Sprintf("%d slots cannot be dealt out to %d shards", s.Slots, s.count()),
			fmt.Sprintf("give slots: from %d to %d; 1024 is usual", s.count(), maxSlots))
	}
	runs := s.SlotMap
	if runs == nil {
		for shard := range s.count() {
			runs = append(runs, Run{shard * s.Slots / s.count(), (shard+1)*s.Slots/s.count() - 1, shard})
		}
	}
	owners := dealing{"map", "slot", s.Slots, "shard", s.count()}.deal(runs, problems)
	r := s.remainderRule(hashing{Mod, integerKinds, floorMod}, s.Slots)
	if s.Hash != "" {
		r = s.hashedRule(s.Slots, problems)
	}
	if r == nil || owners == nil {
		return nil
	}
	r.owners, r.remainder, r.settings = owners, nil, fmt.Sprintf(" into %d slots", s.Slots)
	var changes []byte
	for slot, shard := range owners {
		if slot == 0 || shard != owners[slot-1] {
			changes = fmt.Appendf(changes, " %d:%d", slot, shard)
		}
	}
	r.settings += string(changes)
	return r
}
