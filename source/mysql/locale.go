package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"time"

	"syncer/source"
)

// Locale implements source.Server. Only this server knows what its zone SYSTEM is.
func (s Server) Locale(ctx context.Context, zone string, at time.Time) (source.Locale, error) {
	const offsetAt = "TIMESTAMPDIFF(MINUTE, ?, CONVERT_TZ(?, '+00:00', ?))"
	var arguments []any
	for _, moment := range []time.Time{at, at.AddDate(0, -6, 0), at.AddDate(0, -3, 0), time.Unix(2*24*3600, 0)} {
		text := moment.UTC().Format(time.DateTime)
		arguments = append(arguments, text, text, cmp.Or(zone, "+00:00"))
	}
	var locale source.Locale
	var then, halfYear, quarter, epoch sql.NullInt64
	err := s.Pool.QueryRowContext(ctx, fmt.Sprintf("SELECT @@lower_case_table_names > 0, %[1]s, %[1]s, %[1]s, %[1]s", offsetAt), arguments...).
		Scan(&locale.FoldsCase, &then, &halfYear, &quarter, &epoch)
	if err == nil && !then.Valid {
		err = fmt.Errorf("it does not know the time zone %s of a statement in its binlog; load it with mysql_tzinfo_to_sql", zone)
	}
	sign, minutes := '+', then.Int64
	if minutes < 0 {
		sign, minutes = '-', -minutes
	}
	locale.Offset = fmt.Sprintf("%c%02d:%02d", sign, minutes/60, minutes%60)
	locale.FixedZone = then == halfYear && then == quarter && then == epoch
	return locale, s.wrap("look up a time zone on", err)
}
