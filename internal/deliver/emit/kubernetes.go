package emit

import (
	"encoding/json"
	"strconv"

	"github.com/ccfleet/ccfleet/compiler/result"
)

// maxObject is the most bytes of JSON in one object. kubectl apply keeps a copy in an annotation, and those
// hold 256 KiB in all. The rest is for the names and labels that an overlay adds.
const maxObject = 255 << 10

// nameReferences has kustomize carry a new name of the proxy's Service into the Job's variables.
const nameReferences = `nameReference:
- kind: Service
  fieldSpecs:
  - {kind: Job, path: spec/template/spec/containers/env/value}
  - {kind: Job, path: spec/template/spec/initContainers/env/value}
`

func kubernetes(o *output) {
	d := o.writeImages("kubernetes/image")
	if d == nil {
		return
	}
	for _, mount := range d.Mounts {
		o.refuse(mount.Entry.Pos, "a restricted pod cannot mount the host path %s", mount.Entry).
			Detail("Add a volume in your overlay, and keep mounts in a profile without this target.")
	}
	kustomization := kubeObject{
		APIVersion: "kustomize.config.k8s.io/v1beta1", Kind: "Kustomization", Configurations: []string{"names.yaml"},
	}
	write := func(name, comment string, objects ...kubeObject) {
		var documents [][]byte
		for _, object := range objects {
			if data, _ := json.Marshal(object); len(data) > maxObject { // our own types always encode
				o.refuse(o.profile.Source.Pos, "the %s %s has %d bytes as JSON, and kubectl apply takes 256 KiB",
					object.Kind, object.Metadata.Name, len(data)).Detail("Shorten the longest lists, to %d bytes or fewer.", maxObject)
			}
			documents = append(documents, toYAML(object))
		}
		o.write("kubernetes/"+name, yamlFile(comment, documents...))
		kustomization.Resources = append(kustomization.Resources, name)
	}
	restricted := kubeMeta{Name: d.Name, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}
	write("namespace.yaml", generated+" The namespace is the profile's own, since all traffic in it is denied by default.",
		kubeObject{APIVersion: "v1", Kind: "Namespace", Metadata: restricted})
	write("networkpolicy.yaml",
		generated+"\nA NetworkPolicy cannot filter host names. These leave the agent only the proxy, and the proxy filters names.",
		d.networkPolicies()...)
	write("configmap.yaml", generated+" The names change with the contents, so a pod never sees a mix.",
		d.configMap("policy", d.Policy...), d.configMap("proxy", result.File{Path: "squid.conf", Data: d.ProxyConfig}))
	write("proxy.yaml", generated, d.proxyService(), d.proxyDeployment())
	write("job.yaml", generated+"\n"+`You supply the ConfigMap "task", with the key "prompt", and the Secret "credentials".`, d.job())
	o.write("kubernetes/names.yaml",
		yamlFile(generated+" With this, the agent finds its proxy after a namePrefix or a nameSuffix.", []byte(nameReferences)))
	o.write("kubernetes/kustomization.yaml",
		yamlFile("Profile "+d.Profile+". "+generated+" Name your registry and fill the workspace in an overlay.", toYAML(kustomization)))
}

// object returns an object in the deployment's namespace.
func (d *deployment) object(apiVersion, kind, name string, spec any) kubeObject {
	return kubeObject{APIVersion: apiVersion, Kind: kind, Metadata: kubeMeta{Name: name, Namespace: d.Name}, Spec: spec}
}

const appLabel = "app.kubernetes.io/name"

// labels name the profile too, so that an agent cannot use another profile's proxy if overlays put both in one namespace.
func (d *deployment) labels(app string) map[string]string {
	return map[string]string{appLabel: app, "ccfleet/profile": d.Name}
}

func (d *deployment) configMapName(role string) string { return role + "-" + d.Tag }

func (d *deployment) configMap(role string, files ...result.File) kubeObject {
	configMap := d.object("v1", "ConfigMap", d.configMapName(role), nil)
	configMap.Immutable, configMap.Data = true, map[string]string{}
	for _, file := range files {
		configMap.Data[file.Path] = string(file.Data)
	}
	return configMap
}

func tcp(port int) kubePort { return kubePort{Protocol: "TCP", Port: port} }

func (d *deployment) networkPolicies() []kubeObject {
	policy := func(name string, spec networkPolicySpec) kubeObject {
		return d.object("networking.k8s.io/v1", "NetworkPolicy", name, spec)
	}
	agent, proxy, both := kubeSelector{d.labels("agent")}, kubeSelector{d.labels("proxy")}, []string{"Ingress", "Egress"}
	// The agent gets not even DNS: a query carries data.
	toProxy := []networkRule{{To: []networkPeer{{proxy}}, Ports: []kubePort{tcp(d.ProxyPort)}}}
	// The canary is open on the proxy's side, so that it tests the agent's own policy.
	fromAgent := []networkRule{{From: []networkPeer{{agent}}, Ports: []kubePort{tcp(d.ProxyPort), tcp(d.CanaryPort)}}}
	var toOutside []networkRule
	if outside := d.OutsidePorts(); len(outside) > 0 {
		// Any address, on the listed hosts' ports. Clusters keep their resolvers in different places.
		ports := []kubePort{{Protocol: "UDP", Port: 53}, tcp(53)}
		for _, port := range outside {
			number, _ := strconv.Atoi(port) // package isolation has checked it
			ports = append(ports, tcp(number))
		}
		toOutside = []networkRule{{Ports: ports}}
	}
	return []kubeObject{
		policy("default-deny", networkPolicySpec{PolicyTypes: both}),
		policy("agent", networkPolicySpec{PodSelector: agent, PolicyTypes: []string{"Egress"}, Egress: toProxy}),
		policy("proxy", networkPolicySpec{PodSelector: proxy, PolicyTypes: both, Ingress: fromAgent, Egress: toOutside}),
	}
}
