// Reads an OpenVEX document as a scanner does, and prints the status of each CVE for a product.
// With a third argument, it also writes the document there as go-vex would.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/openvex/go-vex/pkg/vex"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	document, err := vex.Open(os.Args[1])
	check(err)
	for _, statement := range document.Statements {
		check(statement.Validate())
		name := string(statement.Vulnerability.Name)
		if statement.Matches(name, os.Args[2], nil) {
			fmt.Println(name, statement.Status)
		}
	}
	if len(os.Args) > 3 {
		out, err := os.Create(os.Args[3])
		check(err)
		check(document.ToJSON(out))
		check(out.Close())
	}
}
