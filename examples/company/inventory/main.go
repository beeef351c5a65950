// Command inventory prints a made-up export of Acme's 1,500 machines, with the titles that Intune uses.
package main

import "fmt"

func main() {
	departments := []string{"web", "data", "mobile", "web", "payments", "support", "infra", "web", "data", "security", "sales"}
	systems := []string{"macOS", "Windows", "macOS", "Linux (ubuntu)"}
	fmt.Println("Device name,Primary user UPN,OS,Department,Serial number")
	for i := range 1500 {
		person := i - i/15 // some have two machines
		department := departments[person%len(departments)]
		if person%9 == 8 {
			department += ";contractors"
		}
		fmt.Printf("acme-%04d,user%04d@acme.example,%s,%s,SN%06d\n", i+1, person+1, systems[i%len(systems)], department, 7919*i%1_000_000)
	}
}
