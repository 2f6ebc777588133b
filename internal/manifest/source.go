package manifest

import (
	"fmt"
	"net/url"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/jobs"
)

// UnnamedSource is shared by all streams, so nothing may be pruned in its name.
const UnnamedSource = jobs.SourceFile + "-"

// sourceOf names a file that does not name itself. A path within a repository would not do
// alone, as many have a belfry.yaml at the top. Where there is no origin to add, it is the absolute
// path: a name that changes only asks for --adopt, while a name that is shared loses schedules.
func sourceOf(file string) (string, error) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return "", fmt.Errorf("find %q: %w", file, err)
	}
	// Not the file's own link, whose target a mounted volume changes with each update.
	folder, err := filepath.EvalSymlinks(filepath.Dir(absolute))
	if err != nil {
		return "", fmt.Errorf("find %q: %w", file, err)
	}
	if origin, ok := git(folder, "config", "--local", "--get", "remote.origin.url"); ok {
		if within, ok := git(folder, "rev-parse", "--show-prefix"); ok {
			return jobs.SourceFile + path.Join(repositoryName(origin), within, filepath.Base(file)), nil
		}
	}
	return jobs.SourceFile + filepath.ToSlash(filepath.Join(folder, filepath.Base(file))), nil
}

func git(folder string, args ...string) (output string, ok bool) {
	command := exec.Command("git", args...)
	command.Dir = folder
	// A hook's GIT_DIR would make any folder the top of its repository.
	command.Env = slices.DeleteFunc(command.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_DIR=") })
	out, err := command.Output()
	return strings.TrimSpace(string(out)), err == nil
}

var scpLike = regexp.MustCompile(`^([^/:]+):(.*)`)

// repositoryName is the same for a repository's SSH and HTTPS addresses, and holds no credential.
func repositoryName(origin string) string {
	if u, err := url.Parse(origin); err == nil && strings.Contains(origin, "://") {
		origin = u.Hostname() + u.Path
	} else {
		origin = scpLike.ReplaceAllString(origin[strings.LastIndex(origin, "@")+1:], "$1/$2")
	}
	return strings.TrimSuffix(path.Clean(strings.ToLower(origin)), ".git")
}
