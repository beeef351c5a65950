package isolation

import (
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// Resources are the limits of the agent's container.
type Resources struct {
	MilliCPUs, MemoryMiB, Processes int
}

var defaultResources = Resources{MilliCPUs: 2000, MemoryMiB: 4096, Processes: 1024}

func readResources(written *tree.Node, faults *diag.List) Resources {
	limits := defaultResources
	for _, field := range written.Members() {
		value, hint := field.Value, ""
		number, _ := strconv.ParseFloat(value.Text, 64)
		switch field.Name {
		case "cpus":
			if limits.MilliCPUs = int(number*1000 + 0.5); !value.Is(tree.Number) || number < 0.1 || number > 1024 {
				hint = "Write a number from 0.1 to 1024."
			}
		case "memory":
			if limits.MemoryMiB = mebibytes(value.Str()); limits.MemoryMiB < 256 {
				hint = `Write "256Mi" or more, in whole "Mi" or "Gi".`
			}
		case "pids":
			if limits.Processes, _ = strconv.Atoi(value.Text); !value.Is(tree.Number) || limits.Processes < 64 || limits.Processes > 1<<22 {
				hint = "Write a whole number from 64 to 4194304. Threads count too."
			}
		default:
			faults.Add(invalidIsolation, field.At, "resources has no limit %q", field.Name).
				Detail("%s", text.Suggest(field.Name, []string{"cpus", "memory", "pids"}))
		}
		if hint != "" {
			faults.Add(invalidIsolation, value.Pos, "%s cannot be the limit on %s", value, field.Name).Detail("%s", hint)
		}
	}
	return limits
}

// mebibytes returns 0 for anything but an amount.
func mebibytes(amount string) int {
	for unit, size := range map[string]int{"Mi": 1, "Gi": 1 << 10} {
		digits, found := strings.CutSuffix(amount, unit)
		if count, err := strconv.ParseUint(digits, 10, 20); found && err == nil {
			return int(count) * size
		}
	}
	return 0
}
