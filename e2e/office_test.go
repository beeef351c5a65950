//go:build e2e

package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

const (
	gitHost       = "git.example.com"
	gitRemote     = "https://" + gitHost + "/acme/app.git"
	readToken     = "the-token-that-only-reads"
	authorityPath = "/etc/ssl/certs/ca-certificates.crt"
)

// An office plays the hosts that the starters name: three package mirrors, and a git host that wants a token.
// The jail reaches them as it would through a company's proxy, so that a starter is tested with nothing changed.
type office struct {
	server     *httptest.Server // its certificate is good for *.example.com
	repository string           // the bare repository at gitRemote

	mu           sync.Mutex
	pullRequests []string
	replies      string
}

func newOffice(t *testing.T) *office {
	root := t.TempDir()
	o := &office{repository: filepath.Join(root, "acme", "app.git")}
	seed := exec.Command("sh", "-ec", `git init -q --bare -b main "$0"; git init -q -b main seed; cd seed
		git -c user.name=dev -c user.email=dev@example.com commit -q --allow-empty -m start; git push -q "$0" main`, o.repository)
	seed.Dir = root
	succeed(t, seed)
	git, err := exec.LookPath("git")
	must(t, err)

	hosts := http.NewServeMux()
	hosts.Handle("npm.example.com/", npmMirror(t))
	hosts.Handle("npm.example.com/private/", wantToken(http.StripPrefix("/private", npmMirror(t))))
	hosts.Handle("maven.example.com/", serveFiles(map[string]string{"acme/parent/1/parent-1.pom": pom("parent", "")}))
	hosts.Handle("cdn.example.com/", serveFiles(map[string]string{"page": "reached"}))
	hosts.HandleFunc(gitHost+"/echo", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	hosts.Handle(gitHost+"/api/v3/", wantToken(http.HandlerFunc(o.rest)))
	hosts.Handle("pypi.example.com/", pythonMirror(t))
	hosts.Handle("goproxy.example.com/", goMirror(t))
	hosts.Handle("unlisted.example.com/", serveFiles(map[string]string{"page": "reached"}))
	hosts.Handle(gitHost+"/api/graphql", wantToken(http.HandlerFunc(o.graphQL)))
	hosts.Handle(gitHost+"/", wantToken(&cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=dev"},
	}))
	o.server = httptest.NewUnstartedServer(hosts)
	o.server.Config.ErrorLog = log.New(io.Discard, "", 0) // the sandbox opens connections that it does not use
	o.server.TLS = &tls.Config{NextProtos: []string{"http/1.1"}}
	o.server.StartTLS()
	t.Cleanup(o.server.Close)
	return o
}

// connect makes the office the jail's proxy, and gives the person a token for git and gh.
func (o *office) connect(j *jail.Jail) {
	j.Others = o
	j.Env = append(j.Env, "HTTPS_PROXY="+jail.BaseURL, "NO_PROXY=127.0.0.1", "PIP_CERT="+authorityPath)
	// Under seal the company's authority belongs in the managed settings.
	j.Files[jail.ManagedDir+"/managed-settings.d/authority.json"] = []byte(variables("NODE_EXTRA_CA_CERTS", authorityPath))
	j.Files[authorityPath] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: o.server.Certificate().Raw})
	j.Files[jail.Home+"/.gitconfig"] = []byte("[user]\nname = dev\nemail = dev@example.com\n[credential]\nhelper = store\n")
	j.Files[jail.Home+"/.git-credentials"] = []byte("https://dev:" + secret + "@" + gitHost + "\n")
	j.Files[jail.Home+"/.config/gh/hosts.yml"] = []byte(gitHost + ":\n  user: dev\n  oauth_token: " + secret + "\n")
}

// ServeHTTP is the proxy. Whatever host a tunnel names, it ends at the office's own server.
func (o *office) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		http.NotFound(w, r)
		return
	}
	server, err := net.Dial("tcp", o.server.Listener.Addr().String())
	if err != nil {
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}

func wantToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if _, password, isBasic := r.BasicAuth(); isBasic {
			token = password
		}
		writes := strings.Contains(r.URL.String(), "receive-pack") ||
			r.Method != http.MethodGet && strings.HasPrefix(r.URL.Path, "/api/v3/")
		switch {
		case token == readToken && writes:
			http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
		case token == secret || token == readToken:
			body, _ := io.ReadAll(r.Body) // the sandbox's proxy sends it in chunks, which CGI does not take
			r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
}

// rest answers `gh api`, and keeps what is posted.
func (o *office) rest(w http.ResponseWriter, r *http.Request) {
	posted, _ := io.ReadAll(r.Body)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.replies += string(posted)
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"state":"open"}`)
}

func pom(name, more string) string {
	return "<project><modelVersion>4.0.0</modelVersion><groupId>acme</groupId><artifactId>" + name +
		"</artifactId><version>1</version><packaging>pom</packaging>" + more + "</project>"
}

// graphQL answers what `gh pr create` asks.
func (o *office) graphQL(w http.ResponseWriter, r *http.Request) {
	query, _ := io.ReadAll(r.Body)
	const repository = `{"id":"R","name":"app","owner":{"login":"acme"},"viewerPermission":"WRITE","defaultBranchRef":{"name":"main"}}`
	data := `{"repository":` + repository + `,"repo_000":` + repository + `,"viewer":{"login":"dev"}}`
	switch {
	case bytes.Contains(query, []byte("createPullRequest")):
		o.mu.Lock()
		defer o.mu.Unlock()
		o.pullRequests = append(o.pullRequests, string(query))
		data = `{"createPullRequest":{"pullRequest":{"id":"P","url":"https://` + gitHost + `/acme/app/pull/1"}}}`
	case bytes.Contains(query, []byte("pullRequests(")):
		data = `{"repository":{"pullRequests":{"nodes":[]},"defaultBranchRef":{"name":"main"}}}`
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"data":%s}`, data)
}

// Each mirror has one package, greet.

func npmMirror(t *testing.T) http.Handler {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	must(t, archive.AddFS(filesOf(map[string]string{
		"package/package.json": `{"name":"greet","version":"1.0.0"}`,
		"package/index.js":     `module.exports = "hello"`,
	})))
	must(t, archive.Close())
	must(t, compressed.Close())
	return serveFiles(map[string]string{
		"greet.tgz": packed.String(),
		"greet": `{"name":"greet","dist-tags":{"latest":"1.0.0"},` +
			`"versions":{"1.0.0":{"name":"greet","version":"1.0.0","dist":{"tarball":"https://npm.example.com/greet.tgz"}}}}`,
	})
}

func pythonMirror(t *testing.T) http.Handler {
	const wheel = "greet-1.0-py3-none-any.whl"
	return serveFiles(map[string]string{
		"simple/greet/index.html": `<!DOCTYPE html><a href="/` + wheel + `">` + wheel + `</a>`,
		wheel: zipped(t, map[string]string{
			"greet.py":                     `WORD = "hello"`,
			"greet-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
			"greet-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"greet-1.0.dist-info/RECORD":   "",
		}),
	})
}

func goMirror(t *testing.T) http.Handler {
	const module = "module example.com/greet\n"
	return serveFiles(map[string]string{
		"example.com/greet/@v/list":        "v1.0.0\n",
		"example.com/greet/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"example.com/greet/@v/v1.0.0.mod":  module,
		"example.com/greet/@v/v1.0.0.zip": zipped(t, map[string]string{
			"example.com/greet@v1.0.0/go.mod":   module,
			"example.com/greet@v1.0.0/greet.go": "package greet\nconst Word = `hello`\n",
		}),
	})
}

func serveFiles(texts map[string]string) http.Handler { return http.FileServerFS(filesOf(texts)) }

func filesOf(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return files
}

func zipped(t *testing.T, texts map[string]string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for name, text := range texts { // Go refuses the directories that AddFS would list
		file, err := archive.Create(name)
		must(t, err)
		fmt.Fprint(file, text)
	}
	must(t, archive.Close())
	return packed.String()
}
