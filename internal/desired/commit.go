package desired

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Commit is the state of the Git repository that holds a blueprint. The zero one stands for no repository.
type Commit struct {
	Hash string
	// Dirty is set if a tracked file has changed, or if the blueprint is not tracked.
	Dirty bool
}

// gitLimit keeps a slow repository from holding up a run.
const gitLimit = 10 * time.Second

// CommitOf asks git about the repository that holds a file. Without git, a repository or a first commit, the result is zero.
func CommitOf(ctx context.Context, file string) Commit {
	file, err := filepath.EvalSymlinks(file)
	if err != nil || file == "." {
		return Commit{}
	}
	ctx, cancel := context.WithTimeout(ctx, gitLimit)
	defer cancel()
	dir := filepath.Dir(file)
	hash, err := git(ctx, dir, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return Commit{}
	}
	// Other untracked files do not count, since a pipeline leaves its plans and reports beside the blueprint.
	changed, unknown := git(ctx, dir, "status", "--porcelain", "--untracked-files=no")
	tracked, _ := git(ctx, dir, "ls-files", "--", filepath.Base(file))
	return Commit{Hash: hash, Dirty: changed != "" || unknown != nil || tracked == ""}
}

// Commit returns the commit of the blueprint's repository. Each call runs git.
func (r Request) Commit(ctx context.Context) Commit { return CommitOf(ctx, r.Base.Position().File) }

func git(ctx context.Context, dir string, args ...string) (string, error) {
	// These keep git from writing its index and from starting a daemon.
	options := []string{"--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"}
	command := exec.CommandContext(ctx, "git", append(options, args...)...)
	command.Dir, command.WaitDelay = dir, time.Second
	// Under a Git hook these name the hook's repository, which may not be the blueprint's.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	out, err := command.Output()
	return strings.TrimSpace(string(out)), err
}
