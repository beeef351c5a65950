package diff_test

import "testing"

func TestDiffOfACompanyProxy(t *testing.T) {
	const proxy = `proxy = "http://proxy.example.com:80"` + "\n"
	checkEdits(t, "profile \"p\" {\ntargets = [\"container\"]\nisolation {\negress = []\n%s\n}\n}", []edit{
		{proxy, ``, "looser", "unclassified"},
		unclear(proxy, `proxy = "http://other.example.com"`),
		keeps(proxy, `proxy = "Proxy.example.com"`),
		loosens(proxy, proxy+`direct = ["corp.example.com"]`),
	})
}
