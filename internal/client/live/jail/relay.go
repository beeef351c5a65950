package jail

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
)

// Relay returns at once, except in the copy of this program that a jail starts. That copy joins
// the jail's loopback to the scripted API's socket, runs the client, and exits as the client does.
func Relay() {
	if os.Args[0] != relayPath {
		return
	}
	listener, err := net.Listen("tcp", apiAddress)
	if err == nil {
		go accept(listener)
		client := exec.Command(clientPath, os.Args[1:]...)
		client.Stdin, client.Stdout, client.Stderr = os.Stdin, os.Stdout, os.Stderr
		err = client.Run()
	}
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case exited:
		os.Exit(exit.ExitCode())
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(0)
}

func accept(listener net.Listener) {
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		outside, err := net.Dial("unix", socketPath)
		if err != nil {
			_ = inside.Close()
			continue
		}
		go pipe(inside, outside)
		go pipe(outside, inside)
	}
}

func pipe(to, from net.Conn) {
	_, _ = io.Copy(to, from) // either side sees a failure as a closed connection
	_ = to.Close()
}
