package change

// Witnessed reports whether values of this kind are converted when they are read,
// so that only a witness can show that the conversion lost nothing.
func (k Kind) Witnessed() bool { return k >= Float && k <= Set || k == Timestamp || k == JSON }

// WitnessOf returns the column that a reader fills with the store's own account of c.
func WitnessOf(c Column) Column { return Column{Name: c.Name, Kind: Binary, Witness: c.Kind} }
