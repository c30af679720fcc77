package testbed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// identityFile holds a server's UUID. A server that lacks it makes up a new one.
const identityFile = "auto.cnf"

// Save shuts the server down, copies its files into the new directory dir, and starts it again.
func (m *MySQL) Save(ctx context.Context, dir string) error {
	if err := m.shutDown(ctx); err != nil {
		return err
	}
	// Spare redo files hold nothing, and can be gigabytes.
	spares, _ := filepath.Glob(filepath.Join(m.DataDir(), "#innodb_redo", "*_tmp"))
	for _, spare := range spares {
		_ = os.Remove(spare)
	}
	if err := os.CopyFS(dir, os.DirFS(m.DataDir())); err != nil {
		return fmt.Errorf("save the files of %s: %w", m.addr, err)
	}
	return m.start(ctx)
}

// Restore puts the server, on its own port, back into a state that Save kept.
func (m *MySQL) Restore(ctx context.Context, dir string) error {
	if err := m.replaceFiles(dir); err != nil {
		return err
	}
	return m.start(ctx)
}

// Clone is Restore under a new server_uuid, so that m can follow the server that was saved.
func (m *MySQL) Clone(ctx context.Context, dir string) error {
	if err := m.replaceFiles(dir); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(m.DataDir(), identityFile)); err != nil {
		return err
	}
	return m.start(ctx)
}

func (m *MySQL) replaceFiles(dir string) error {
	m.Kill()
	if err := os.RemoveAll(m.DataDir()); err != nil {
		return err
	}
	if err := os.CopyFS(m.DataDir(), os.DirFS(dir)); err != nil {
		return fmt.Errorf("restore the files of %s: %w", m.addr, err)
	}
	return nil
}
