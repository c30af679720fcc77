package api

import (
	"context"

	"syncer/internal/node"
)

func (s *Server) letterRoutes() []route {
	const path = "/v1/pipelines/{name}/dead-letters"
	return []route{
		get(path, s.node.DeadLetters),
		post(path+"/replay", repeatable, func(ctx context.Context, c call, _ struct{}) (node.Status, error) {
			return s.node.ClearLetters(ctx, c.who, c.name, false)
		}),
		post(path+"/discard", single, func(ctx context.Context, c call, _ struct{}) (node.Status, error) {
			return s.node.ClearLetters(ctx, c.who, c.name, true)
		}),
	}
}

// DeadLetters lists the rows that a pipeline has set aside.
func (c *Client) DeadLetters(ctx context.Context, name string) (node.DeadLetters, error) {
	return c.fetch[node.DeadLetters](ctx, pipelinePath(name)+"/dead-letters")
}

// ClearLetters does one of the actions replay and discard.
func (c *Client) ClearLetters(ctx context.Context, name, action string) (node.Status, error) {
	return c.submit[node.Status](ctx, pipelinePath(name)+"/dead-letters/"+action, struct{}{}, requestTime)
}
