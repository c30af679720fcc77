package node

import "syncer/internal/engine"

// runningFlow returns the flow that this node runs for a pipeline now, or nil.
func (n *Node) runningFlow(pipeline string) *engine.Flow {
	r, err := n.runner(pipeline)
	if err != nil {
		return nil
	}
	flow, _ := r.look().flow.(*engine.Flow)
	return flow
}
