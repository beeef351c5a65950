//go:build e2e && linux

package e2e

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// The addresses of the lab's outside world, which is one more namespace and leads nowhere.
const (
	allowedAddress  = "198.51.100.10"
	otherAddress    = "198.51.100.20"
	listedAddress   = "198.51.100.30"
	resolverAddress = "198.51.100.53"

	// labFiles is on a file system that only the lab has.
	labFiles     = "/var/lib/lab"
	labUser      = 65534
	labKey       = "not-a-key"
	labAuthority = labFiles + "/shared/authority.pem"
)

var labNames = map[string]string{
	"model.example.com": allowedAddress, "npm.example.com": allowedAddress, "a.wild.example.com": allowedAddress,
	"wild.example.com": otherAddress, "other.example.com": otherAddress, "npm.example.com.example.org": otherAddress,
	"loopback.wild.example.com": "127.0.0.1", "proxy.example.com": otherAddress,
	"banned.example.com": allowedAddress, "x.bad.wild.example.com": allowedAddress,
}

// lab is a machine of the test's own: network, mount and process namespaces, in which an engine
// may make bridges and firewall rules. Everything in it ends with the test.
type lab struct {
	pid   string
	env   []string
	model atomic.Pointer[jail.API]

	mu      sync.Mutex
	queries []string
}

func newLab(t *testing.T) *lab {
	t.Helper()
	// The first process ends when its input does, and the kernel then ends the rest.
	first := exec.Command("sh", "-ec", `mount -t proc proc /proc
		resolver=$(realpath /etc/resolv.conf) settings=$(cat /etc/resolv.conf)
		for directory in /run /dev/shm /var/cache /var/lib; do mount -t tmpfs -o mode=755 tmpfs $directory; done
		case $resolver in /run/*) mkdir -p "${resolver%/*}" && echo "$settings" >"$resolver" ;; esac
		ip link set lo up && echo && exec catatonit -- cat`)
	first.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNET, Unshareflags: unix.CLONE_NEWNS}
	first.Stderr = os.Stderr
	input, err := first.StdinPipe()
	must(t, err)
	output, err := first.StdoutPipe()
	must(t, err)
	if err := first.Start(); err != nil {
		t.Fatalf("making namespaces takes root: %v", err)
	}
	t.Cleanup(func() {
		_ = input.Close()
		_ = first.Wait()
	})
	_, err = output.Read(make([]byte, 1))
	must(t, err)
	l := &lab{pid: strconv.Itoa(first.Process.Pid), env: []string{"HOME=" + labFiles + "/home", "PATH=/usr/sbin:/usr/bin:/sbin:/bin"}}
	l.model.Store(&jail.API{})
	l.shell(t, `mkdir -p "$HOME" $0/project && chown $1:$1 "$HOME" $0/project`, labFiles, strconv.Itoa(labUser))
	return l
}

// path returns where the test finds a file of the lab.
func (l *lab) path(path ...string) string {
	return filepath.Join("/proc", l.pid, "root", filepath.Join(path...))
}

// command runs in the lab's project directory, with only the lab's environment.
func (l *lab) command(t testing.TB, args ...string) *exec.Cmd {
	return l.enter(t, slices.Concat([]string{"--net", "--wdns=" + labFiles + "/project"}, args)...)
}

func (l *lab) enter(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(deadline(t), "nsenter", slices.Concat([]string{"--target", l.pid, "--mount", "--pid"}, args)...)
	cmd.Env, cmd.WaitDelay = slices.Clone(l.env), time.Second
	return cmd
}

func (l *lab) shell(t testing.TB, script string, args ...string) string {
	t.Helper()
	return succeed(t, l.enter(t, slices.Concat([]string{"--net", "bash", "-ec", script}, args)...))
}

// connect gives the lab its outside world: a resolver, the scripted model and web servers.
// The lab itself gets a web server and a socket, which stand for a host's services.
func (l *lab) connect(t *testing.T) {
	t.Helper()
	l.shell(t, `ip netns add world
		ip link add uplink type veth peer name eth0 netns world
		ip address add 198.51.100.1/24 dev uplink && ip link set uplink up
		for address in "$@"; do ip -n world address add $address/24 dev eth0; done
		ip -n world link set eth0 up && ip route add default via $1
		echo nameserver $1 >/run/resolv.conf && mount --bind /run/resolv.conf /etc/resolv.conf`,
		"", resolverAddress, allowedAddress, otherAddress, listedAddress)
	world := l.path("/run/netns/world")
	for _, address := range []string{":80", ":8080"} {
		l.server(t, world, "tcp", address).Start()
	}
	l.server(t, world, "tcp", ":443").StartTLS()
	writeFile(t, l.path(labAuthority), authority())
	l.server(t, "/proc/"+l.pid+"/ns/net", "tcp", ":8080").Start()
	l.server(t, world, "unix", l.path(labFiles, "service")).Start()
	must(t, os.Chmod(l.path(labFiles, "service"), 0o666))

	resolver := inNetwork(t, world, func() (net.PacketConn, error) { return net.ListenPacket("udp", resolverAddress+":53") })
	t.Cleanup(func() { _ = resolver.Close() })
	go l.resolve(resolver)
}

// authority returns the certificate that every test server has.
func authority() string {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func (l *lab) server(t *testing.T, namespace, network, address string) *httptest.Server {
	t.Helper()
	server := &httptest.Server{
		Listener: inNetwork(t, namespace, func() (net.Listener, error) { return net.Listen(network, address) }),
		Config:   &http.Server{ReadHeaderTimeout: time.Minute, Handler: l},
	}
	t.Cleanup(func() { _ = server.Config.Close() })
	return server
}

// ServeHTTP plays the model, and every other web server.
func (l *lab) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost && r.Header.Get("X-Api-Key") == labKey {
		l.model.Load().ServeHTTP(w, r)
	} else {
		fmt.Fprintln(w, "hello")
	}
}

// inNetwork opens a socket in another network namespace, where it stays.
func inNetwork[Socket any](t *testing.T, namespace string, open func() (Socket, error)) (socket Socket) {
	t.Helper()
	file, err := os.Open(namespace)
	must(t, err)
	defer file.Close()
	// The thread must come back and live on: its end would kill the jails that it started for other tests.
	runtime.LockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	must(t, err)
	defer home.Close()
	must(t, unix.Setns(int(file.Fd()), unix.CLONE_NEWNET))
	socket, err = open()
	must(t, unix.Setns(int(home.Fd()), unix.CLONE_NEWNET))
	runtime.UnlockOSThread()
	must(t, err)
	return socket
}

func (l *lab) resolve(socket net.PacketConn) {
	for packet := make([]byte, 1500); ; {
		size, from, err := socket.ReadFrom(packet)
		if err != nil {
			return
		}
		var message dnsmessage.Message
		if message.Unpack(packet[:size]) != nil || len(message.Questions) != 1 {
			continue
		}
		question := message.Questions[0]
		name := strings.TrimSuffix(question.Name.String(), ".")
		l.mu.Lock()
		l.queries = append(l.queries, name)
		l.mu.Unlock()
		message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
		if address := net.ParseIP(labNames[name]); address == nil {
			message.RCode = dnsmessage.RCodeNameError
		} else if question.Type == dnsmessage.TypeA {
			message.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class, TTL: 60},
				Body:   &dnsmessage.AResource{A: [4]byte(address.To4())},
			}}
		}
		if reply, err := message.Pack(); err == nil {
			_, _ = socket.WriteTo(reply, from)
		}
	}
}

// asked reports whether a query for the name has reached the outside resolver.
func (l *lab) asked(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Contains(l.queries, name)
}
