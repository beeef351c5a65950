package emit

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/policy/isolation"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

var nestedSandbox = diag.Define("sandbox-in-container", diag.Warning)

// deployment is the pair of images that the container and kubernetes targets run, and how to run them.
type deployment struct {
	boundary
	Name string // of the Compose project, the namespace and the images
	Tag  string // changes with anything that the profile puts in an image

	Home                         string
	ProxyPort, CanaryPort        int
	ProxyRules                   []proxyRule
	BannedNames, BannedAddresses []string
	ProxyConfig                  []byte
	ProxyVariables               []string
	Env                          map[string]string
}

// proxyUser is the account that Debian's Squid runs as.
const proxyUser = 13

// proxyRule is one egress entry in Squid's terms.
type proxyRule struct{ Test, Ports string }

// credentialsDir is where the agent finds each file of FileEnv, under the variable's name.
const credentialsDir = "/opt/ccfleet/credentials"

// writeImages writes the build context into dir. It returns nil if there is nothing to build.
func (o *output) writeImages(dir string) *deployment {
	b, ok := o.boundary()
	if !ok {
		return nil
	}
	b.Packages = slices.Concat([]string{"ca-certificates", "curl", "git"}, o.sandboxPackages(), b.Packages)
	d := &deployment{
		boundary: b, Name: deploymentName(b.Profile), Home: isolation.AgentHome,
		ProxyPort: 3128, CanaryPort: 3129, ProxyRules: o.proxyRules(),
		ProxyVariables: []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"},
		Env:            map[string]string{"NO_PROXY": ownHosts, "no_proxy": ownHosts},
	}
	maps.Copy(d.Env, b.ProviderEnv)
	for _, host := range o.profile.BannedHosts {
		name, _ := catalog.SplitHost(host.Text)
		if _, isAddress := isolation.Address(name); isAddress {
			d.BannedAddresses = append(d.BannedAddresses, name)
		} else if name[0] != '*' { // to Squid, a leading dot takes in the subdomains
			d.BannedNames = append(d.BannedNames, name)
		}
	}
	d.ProxyConfig = render("squid.conf", d)
	files := append([]result.File{
		{Path: "Containerfile", Data: render("Containerfile", d)},
		{Path: "entrypoint", Data: render("entrypoint", d)}, {Path: "squid.conf", Data: d.ProxyConfig},
	}, d.contents()...)
	o.writeBelow(dir, files...)
	digests := lists.FlatMap(files, func(file result.File) []byte { return []byte(file.Path + dist.Digest(file.Data)) })
	d.Tag = dist.Digest(digests)[:12]
	return d
}

// image returns the name of the agent's image or the proxy's.
func (d *deployment) image(stage string) string {
	return "localhost/" + d.Name + "-" + stage + ":" + d.Tag
}

// CredentialPath returns where the agent finds the file that a variable of FileEnv names outside.
func (d *deployment) CredentialPath(variable string) string { return credentialsDir + "/" + variable }

// BuildEnv sends the builds' downloads by the company's proxy. The engines keep these arguments out of the images.
func (d *deployment) BuildEnv() map[string]string {
	if d.Proxy == nil {
		return nil
	}
	env := map[string]string{"no_proxy": strings.Join(append([]string{ownHosts}, d.Proxy.Direct...), ",")}
	env["NO_PROXY"] = env["no_proxy"]
	for _, name := range d.ProxyVariables {
		env[name] = d.Proxy.URL()
	}
	return env
}

// CompanyPeer is the company's proxy in Squid's terms.
func (d *deployment) CompanyPeer() string {
	name, port := catalog.SplitHost(d.Proxy.Address.Text)
	return name + " parent " + port + " 0"
}

// DirectTests match what goes round the company's proxy.
func (d *deployment) DirectTests() []string {
	return lists.Map(d.Proxy.Direct, func(name string) string {
		if _, isAddress := isolation.Address(name); isAddress {
			return "dst -n " + name
		}
		return "dstdomain -n ." + name
	})
}

// CPUs is the limit as the engines take it.
func (d *deployment) CPUs() string {
	return strconv.FormatFloat(float64(d.Resources.MilliCPUs)/1000, 'f', -1, 64)
}

// deploymentName returns a DNS label that no other profile gets.
func deploymentName(profile string) string {
	const longest = 40
	label := strings.Trim(strings.NewReplacer("_", "-", ".", "-").Replace(profile[:min(len(profile), longest)]), "-")
	if label != profile || len(profile) == longest {
		label += "-" + dist.Digest([]byte(profile))[:12]
	}
	return "ccfleet-" + label
}

func (o *output) proxyRules() []proxyRule {
	if company := o.isolation.Proxy; company != nil && isolation.IsLocalHost(company.Address.Text) {
		o.refuse(company.Address.Pos, "a container cannot reach a proxy at %s", company.Address.Text).
			Detail("That would be the container itself. Give the proxy's address on the network.")
	}
	var rules []proxyRule
	for _, entry := range o.isolation.Egress.Entries() {
		if isolation.IsLocalHost(entry.Text) {
			o.refuse(entry.Pos, "the proxy never connects to a loopback or link-local address such as %s", entry).
				Detail("That would be the proxy itself, or the cloud's credential service. " +
					"Remove it: the agent's own loopback needs no entry.")
		}
		name, _ := catalog.SplitHost(entry.Text)
		test := "dstdomain -n " + name
		if _, isAddress := isolation.Address(name); isAddress {
			test = "dst -n " + name
		} else if suffix, wildcard := strings.CutPrefix(name, "*"); wildcard {
			// Squid's own ".example.com" would admit example.com too.
			test = "dstdom_regex -n -i " + regexp.QuoteMeta(suffix) + "$"
		}
		rules = append(rules, proxyRule{test, strings.Join(isolation.Ports(entry.Text), " ")})
	}
	return rules
}

// sandboxPackages checks that the client's own sandbox, if it is on, can start in a container, and returns what it needs.
func (o *output) sandboxPackages() []string {
	o.refuseEnvScrub()
	sandbox := o.view(resolve.Snippets...).Sandbox()
	if !sandbox.On() {
		return nil
	}
	if enabled := sandbox.Switch(); sandbox.Nesting() != nil {
		o.Add(nestedSandbox, enabled.Pos, "the client's own sandbox needs user namespaces inside the container").
			Key(catalog.KeySandboxEnabled).
			Detail("Podman's default seccomp profile permits them. Docker's and containerd's do not, " +
				"and there every shell command fails. Turn it off for this profile unless you know the engine.")
	} else {
		o.refuse(enabled.Pos, "the client's own sandbox cannot start in an unprivileged container").Key(catalog.KeySandboxEnabled).
			Detail("Every shell command would fail. Leave it off for this profile, " +
				"since the container confines the whole client, or set sandbox.enableWeakerNestedSandbox = true.")
	}
	return []string{"bubblewrap", "socat"}
}
