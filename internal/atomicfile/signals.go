package atomicfile

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// endings are the signals that would end this process. Under nohup, for one, some are ignored.
var endings = slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}, signal.Ignored)

// Interruptible makes Ctrl-C and the like cancel the context, and not end the process, until stop is called.
// A writer looks at the context before it puts its work in place, and so always gets to remove its temporary files.
func Interruptible() (ctx context.Context, stop func()) {
	return signal.NotifyContext(context.Background(), endings...)
}
