// Checks that each translation has every message of the first file, and reports in TAP.
package main

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// read gives the `key = text` lines of a file.
func read(path string) map[string]string {
	content, err := os.ReadFile(path)
	if err != nil {
		stop(err.Error())
	}
	messages := map[string]string{}
	for line := range strings.Lines(string(content)) {
		if key, text, found := strings.Cut(line, "="); found {
			messages[strings.TrimSpace(key)] = strings.TrimSpace(text)
		}
	}
	return messages
}

func stop(reason string) {
	os.Stderr.WriteString(reason + "\n")
	os.Exit(2)
}

func main() {
	if len(os.Args) < 3 {
		stop("usage: check.wasm ORIGINAL TRANSLATION...")
	}
	keys := slices.Sorted(maps.Keys(read(os.Args[1])))
	count, exitCode := 0, 0
	os.Stdout.WriteString("TAP version 13\n")
	for _, path := range os.Args[2:] {
		translation := read(path)
		for _, key := range keys {
			count++
			result := "ok "
			if translation[key] == "" {
				result, exitCode = "not ok ", 1
			}
			os.Stdout.WriteString(result + strconv.Itoa(count) + " - " + path + " has " + key + "\n")
		}
	}
	os.Stdout.WriteString("1.." + strconv.Itoa(count) + "\n")
	os.Exit(exitCode)
}
