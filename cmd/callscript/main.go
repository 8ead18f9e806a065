// Command callscript runs contact-center scripts.
package main

import "example.com/callscript/cmd/cli"

func main() { cli.Main(cli.Plugins{}) }
