// Command yomp keeps coding agents working on a goal, and proves what they did.
package main

import (
	"os"

	"yomp/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
