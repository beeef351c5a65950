package emit

import (
	"slices"
	"strconv"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/isolation"
)

const maxConfigMap = 1 << 20

func kubernetes(o *output) {
	d := o.writeImages("kubernetes/image")
	if d == nil {
		return
	}
	for _, mount := range d.Mounts {
		o.refuse(mount.Entry.Pos, "a restricted pod cannot mount the host path %s", mount.Entry).
			Detail("Add a volume in your overlay, and keep mounts in a profile without this target.")
	}
	policySize := 0
	for _, file := range d.Policy {
		policySize += len(file.Name) + len(file.Data)
	}
	if size := max(policySize, len("squid.conf")+len(d.ProxyConfig)); size > maxConfigMap {
		o.refuse(o.profile.Source.Pos, "%d bytes of policy or egress rules do not fit a ConfigMap", size).
			Detail("One holds 1 MiB. Shorten the longest lists.")
	}
	var resources []string
	write := func(name, comment string, documents ...[]byte) {
		o.write("kubernetes/"+name, yamlFile(comment, documents...))
		resources = append(resources, name)
	}
	write("namespace.yaml", generated+" The namespace is the profile's own, since all traffic in it is denied by default.", d.namespace())
	write("networkpolicy.yaml",
		generated+"\nA NetworkPolicy cannot filter host names. These leave the agent only the proxy, and the proxy filters names.",
		d.networkPolicies(egressPorts(o.isolation))...)
	write("configmap.yaml", generated+" The names change with the contents, so a pod never sees a mix.",
		d.configMap("policy", d.Policy...), d.configMap("proxy", policyFile{"squid.conf", d.ProxyConfig}))
	write("proxy.yaml", generated, d.proxyService(), d.proxyDeployment())
	write("job.yaml", generated+"\n"+`You supply the ConfigMap "task", with the key "prompt", and the Secret "credentials".`, d.job())
	write("kustomization.yaml", "Profile "+d.Profile+". "+generated+" Name your registry and fill the workspace in an overlay.",
		toYAML(kubeObject[noSpec]{APIVersion: "kustomize.config.k8s.io/v1beta1", Kind: "Kustomization", Resources: resources}))
}

// object returns an object in the deployment's namespace as YAML.
func object[Spec any](d *deployment, apiVersion, kind, name string, spec Spec) []byte {
	return toYAML(kubeObject[Spec]{APIVersion: apiVersion, Kind: kind, Metadata: kubeMeta{Name: name, Namespace: d.Name}, Spec: spec})
}

func labelled(app string) map[string]string { return map[string]string{"app.kubernetes.io/name": app} }

func (d *deployment) namespace() []byte {
	labels := map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	return toYAML(kubeObject[noSpec]{APIVersion: "v1", Kind: "Namespace", Metadata: kubeMeta{Name: d.Name, Labels: labels}})
}

func (d *deployment) configMapName(role string) string { return role + "-" + d.Tag }

func (d *deployment) configMap(role string, files ...policyFile) []byte {
	data := map[string]string{}
	for _, file := range files {
		data[file.Name] = string(file.Data)
	}
	metadata := kubeMeta{Name: d.configMapName(role), Namespace: d.Name}
	return toYAML(kubeObject[noSpec]{APIVersion: "v1", Kind: "ConfigMap", Metadata: metadata, Immutable: true, Data: data})
}

func tcp(port int) kubePort { return kubePort{Protocol: "TCP", Port: port} }

func (d *deployment) networkPolicies(outside []kubePort) [][]byte {
	policy := func(name string, spec networkPolicySpec) []byte {
		return object(d, "networking.k8s.io/v1", "NetworkPolicy", name, spec)
	}
	agent, proxy, both := kubeSelector{labelled("agent")}, kubeSelector{labelled("proxy")}, []string{"Ingress", "Egress"}
	// The agent gets not even DNS: a query carries data.
	toProxy := []networkRule{{To: []networkPeer{{proxy}}, Ports: []kubePort{tcp(d.ProxyPort)}}}
	// The canary is open on the proxy's side, so that it tests the agent's own policy.
	fromAgent := []networkRule{{From: []networkPeer{{agent}}, Ports: []kubePort{tcp(d.ProxyPort), tcp(d.CanaryPort)}}}
	var toOutside []networkRule
	if len(outside) > 0 {
		// Any address, on the listed hosts' ports. Clusters keep their resolvers in different places.
		toOutside = []networkRule{{Ports: append([]kubePort{{Protocol: "UDP", Port: 53}, tcp(53)}, outside...)}}
	}
	return [][]byte{
		policy("default-deny", networkPolicySpec{PolicyTypes: both}),
		policy("agent", networkPolicySpec{PodSelector: agent, PolicyTypes: []string{"Egress"}, Egress: toProxy}),
		policy("proxy", networkPolicySpec{PodSelector: proxy, PolicyTypes: both, Ingress: fromAgent, Egress: toOutside}),
	}
}

// egressPorts returns the ports that the boundary's proxy connects to.
func egressPorts(i isolation.Isolation) (all []kubePort) {
	var ports, hosts []string
	for _, entry := range i.Egress.Strings() {
		if i.Proxy.Carries(entry) {
			hosts = append(hosts, i.Proxy.Address.Text)
		}
		if i.Proxy.Misses(entry) {
			hosts = append(hosts, entry)
		}
	}
	for _, entry := range hosts {
		if _, port := catalog.SplitHost(entry); port != "" {
			ports = append(ports, port)
		} else {
			ports = append(ports, isolation.WebPorts...)
		}
	}
	slices.Sort(ports)
	for _, port := range slices.Compact(ports) {
		number, _ := strconv.Atoi(port) // package isolation has checked it
		all = append(all, tcp(number))
	}
	return all
}
