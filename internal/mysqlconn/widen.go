package mysqlconn

import (
	"context"
	"strings"
)

// Widen has the server send long results in writes of readBuffer bytes rather than
// 16 KB, which saves both sides most of their system calls. A session cannot set
// net_buffer_length, but its buffer grows to hold the longest statement, and stays so.
func (c *Conn) Widen(ctx context.Context) error {
	const start, end = "DO /*", "*/ 0"
	padding := min(readBuffer, c.MaxPacket()) - len(start+end)
	_, err := c.Exec(ctx, []byte(start+strings.Repeat(" ", padding)+end))
	return err
}
