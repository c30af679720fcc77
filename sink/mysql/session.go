package mysql

import (
	"context"
	"fmt"

	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
	"syncer/loopguard"
)

// session is one of a lane's connections, with what outlasts its transactions.
type session struct {
	conn   *mysqlconn.Conn
	buffer []byte
	params mysqlrow.Params
	// prepared is nil once the server has had no room for a statement.
	prepared map[bulkForm]mysqlconn.Statement
}

// openSession connects until life ends, and takes the user lock by which a
// successor finds the connection.
func openSession(ctx, life context.Context, endpoint mysqlconn.Endpoint, lock string) (*session, error) {
	conn, err := endpoint.Dial(life)
	if err != nil {
		return nil, err
	}
	// READ COMMITTED spares the writes gap locks. Foreign keys span shards, and a
	// batch does not keep the order of parents and children. The server takes a binary
	// client's names and literals for UTF-8 all the same, but passes over them faster.
	_, err = conn.Exec(ctx, fmt.Appendf(nil, "SET SESSION transaction_isolation='READ-COMMITTED', foreign_key_checks=0, character_set_client=binary,"+
		" %s=1;DO GET_LOCK('%s', 0)", loopguard.LaneVariable, lock))
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &session{conn: conn, prepared: map[bulkForm]mysqlconn.Statement{}}, nil
}

// begin starts a transaction, whose first statement the caller appends. With
// autocommit off, nothing that follows a deadlock can commit by itself.
func (s *session) begin() *script {
	return &script{session: s, sql: append(s.buffer[:0], "SET autocommit=0;"...)}
}

// end finishes a transaction with COMMIT or ROLLBACK.
func (s *session) end(ctx context.Context, how string) error {
	_, err := s.conn.Exec(ctx, []byte(how))
	return err
}
