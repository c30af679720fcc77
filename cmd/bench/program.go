package main

import (
	"context"
	"log"
	"os"
	"strconv"
	"strings"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

// A program is syncer or a peer: a command that brings the target up to the source and exits.
type program struct {
	rig    *rig
	name   string
	binary string
	args   []string
	layout testbed.Comparison
	setup  []string // statements that an empty target needs first
	primed bool
}

func (r *rig) pipelineFile() string { return r.path("pipelines.yaml") }

// stateDir is where the running program keeps its own files.
func (r *rig) stateDir() string { return r.path("state") }

func (r *rig) addPrograms(ctx context.Context) error {
	listen, err := testbed.FreeAddr(ctx)
	if err != nil {
		return err
	}
	r.programs = []*program{{rig: r, name: "syncer", binary: r.syncer, layout: r.migration.Comparison(),
		args: []string{"run", r.pipelineFile(), "--data", r.stateDir(), "--listen", listen, "--once"}}}
	if r.peer != "" {
		database := r.book.Table.Database
		placeholders := strings.NewReplacer("{source}", r.source.DSN(database), "{target}", r.target.DSN(database),
			"{source-port}", strconv.Itoa(r.source.Port()), "{target-port}", strconv.Itoa(r.target.Port()), "{dir}", r.stateDir())
		args := strings.Fields(r.peerArgs)
		for i, arg := range args {
			args[i] = placeholders.Replace(arg)
		}
		r.programs = append(r.programs, &program{rig: r, name: "peer", binary: r.peer, args: args,
			layout: r.unsharded(), setup: []string{"CREATE DATABASE " + database}})
	}
	return os.WriteFile(r.pipelineFile(), []byte(r.migration.File()), 0o600)
}

func (p *program) contender(w race) contender {
	c := contender{name: p.name, units: p.rig.rows, layout: p.layout, reset: p.resume}
	if w.isCopy() {
		c.reset = p.clear
	}
	c.run = func(ctx context.Context) (testbed.Usage, error) { return p.run(ctx, p.rig.profileEnv(w.name)) }
	return c
}

func (p *program) savedTarget() string { return p.rig.path(p.name + "-target") }
func (p *program) savedState() string  { return p.rig.path(p.name + "-state") }

// clear leaves an empty target and an empty state directory.
func (p *program) clear(ctx context.Context) error {
	r := p.rig
	if err := os.RemoveAll(r.stateDir()); err != nil {
		return err
	}
	if err := os.Mkdir(r.stateDir(), 0o700); err != nil {
		return err
	}
	if err := r.target.Restore(ctx, r.emptyTarget()); err != nil {
		return err
	}
	return script{{p.setup}}.run(ctx, r.target, "")
}

// prime has the program copy the loaded orders, and saves the outcome for resume.
func (p *program) prime(ctx context.Context) error {
	if p.primed {
		return nil
	}
	r := p.rig
	log.Printf("%s: copying the orders that a backlog starts from", p.name)
	if err := r.restoreSource(ctx, r.loadedSource()); err != nil {
		return err
	}
	if err := p.clear(ctx); err != nil {
		return err
	}
	if _, err := p.run(ctx, nil); err != nil {
		return err
	}
	if err := r.target.Save(ctx, p.savedTarget()); err != nil {
		return err
	}
	p.primed = true
	return os.Rename(r.stateDir(), p.savedState())
}

// resume leaves the target and the state directory as they were after prime.
func (p *program) resume(ctx context.Context) error {
	r := p.rig
	if err := os.RemoveAll(r.stateDir()); err != nil {
		return err
	}
	if err := os.CopyFS(r.stateDir(), os.DirFS(p.savedState())); err != nil {
		return err
	}
	return r.target.Restore(ctx, p.savedTarget())
}

func (p *program) run(ctx context.Context, env []string) (testbed.Usage, error) {
	logPath := p.rig.path(p.name + ".log")
	defer os.Remove(logPath)
	process, err := p.rig.workspace.Start(logPath, p.binary, p.args, env)
	if err != nil {
		return testbed.Usage{}, err
	}
	return p.rig.awaitExit(ctx, p.name, process, func() string {
		printed, _ := os.ReadFile(logPath)
		return string(printed)
	})
}

// streamingNode returns a syncer that has copied the loaded orders and has nothing left to do. The caller must Close it.
func (r *rig) streamingNode(ctx context.Context, workload string) (*node, error) {
	syncer := r.programs[0]
	if err := syncer.prime(ctx); err != nil {
		return nil, err
	}
	if err := r.restoreSource(ctx, r.loadedSource()); err != nil {
		return nil, err
	}
	if err := syncer.resume(ctx); err != nil {
		return nil, err
	}
	if err := warm(ctx, append(syncer.layout.Shards, r.book.Table)); err != nil {
		return nil, err
	}
	n, err := r.newNode(ctx, r.migration.File())
	if err != nil {
		return nil, err
	}
	n.Env = r.profileEnv(workload)
	if err = os.Rename(r.stateDir(), n.DataDir()); err == nil {
		err = n.start(ctx, orders.Pipeline)
	}
	if err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}
