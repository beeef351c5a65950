package remedy

import (
	_ "embed"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/ccfleet/ccfleet/internal/shell"
)

func inHome(dir string) (string, error) {
	below, found := strings.CutPrefix(dir, "~/")
	if !found {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, below), err
}

// makeCaches creates the directory, since the sandbox opens only one that exists.
func makeCaches(args []string) (string, error) {
	dir, err := inHome(args[0])
	if err != nil {
		return "", err
	}
	return "Commands can write only the project, $TMPDIR and " + args[0] + ". Use $TMPDIR in place of /tmp.\n", os.MkdirAll(dir, 0o700)
}

func exportCaches(s *script, args []string) error {
	dir, err := inHome(args[0])
	if err != nil {
		return err
	}
	for _, arg := range args[1:] {
		name, below, _ := strings.Cut(arg, "=")
		s.export(name, filepath.Join(dir, below))
	}
	return nil
}

// mavenSettings takes the place of Maven's global settings, so it repeats their ban on plain HTTP. The person's own still apply.
// The proxy's password changes with each command, so it comes from the environment.
//
//go:embed maven-settings.xml
var mavenSettings string

// exportMaven gives Maven the sandbox's proxy, since it reads no proxy variable, and a repository under XDG_CACHE_HOME.
func exportMaven(s *script, _ []string) error {
	proxy, err := url.Parse(os.Getenv("HTTPS_PROXY"))
	if err != nil || proxy.Port() == "" {
		return nil //nolint:nilerr // the sandbox has no proxy, and the error would quote a password
	}
	settings, err := store(os.TempDir(), "maven", fmt.Sprintf(mavenSettings, proxy.Hostname(), proxy.Port()))
	if err != nil {
		return err
	}
	password, _ := proxy.User.Password()
	s.export("SANDBOX_PROXY_USER", proxy.User.Username())
	s.export("SANDBOX_PROXY_PASSWORD", password)
	s.extend("MAVEN_OPTS", "-Djava.io.tmpdir="+os.TempDir()) // Java would use /tmp
	s.extend("MAVEN_ARGS", "--global-settings "+settings)
	fmt.Fprintf(s, "mvn() { command mvn --global-settings %s \"$@\"; }\n", shell.Quote(settings)) // Maven reads MAVEN_ARGS only since 3.9
	return nil
}
