//go:build !windows

package main

import "github.com/ccfleet/ccfleet/compiler"

const thisRoot = "/"

// thisRegistry has nothing to read on this system.
func thisRegistry() (*compiler.Source, error) { return nil, nil }
