package credentials

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestIssuingAgainOnlyAdds(t *testing.T) {
	dir := t.TempDir()
	_, issueErr := Issue(dir, nil, []string{"db1.example", "10.0.0.1"})
	first, loadErr := LoadMember(filepath.Join(dir, "member"))
	issued, againErr := Issue(dir, []string{"ann"}, nil)
	second, reloadErr := LoadMember(filepath.Join(dir, "member"))
	if err := errors.Join(issueErr, loadErr, againErr, reloadErr); err != nil {
		t.Fatal(err)
	}
	if first.Token != second.Token || issued[0].Created || issued[1].Created || !issued[2].Created {
		t.Errorf("the second run did %+v", issued)
	}
	leaf := second.certificates[0].Leaf
	if err := errors.Join(leaf.VerifyHostname("db1.example"), leaf.VerifyHostname("10.0.0.1")); err != nil {
		t.Error(err)
	}
	err := filepath.WalkDir(issued[2].Dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Stat(path)
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestUnfitCredentialsAreRefused(t *testing.T) {
	dir := t.TempDir()
	if _, err := Issue(dir, []string{"../member"}, nil); err == nil {
		t.Error("an operator's name became a path")
	}
	if _, err := Issue(dir, []string{MemberName}, nil); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "member", tokenFile), []byte("short\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{".", "authority", "member", "operators/" + MemberName} {
		if _, err := LoadMember(filepath.Join(dir, name)); err == nil {
			t.Errorf("%s passes for a member's directory", name)
		}
	}
}
