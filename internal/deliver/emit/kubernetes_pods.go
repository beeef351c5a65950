package emit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
)

// restrictedPod returns a pod of one container that passes the "restricted" pod security standard.
func (d *deployment) restrictedPod(app string, user int, c podContainer) podTemplate {
	c.Name, c.Image = app, d.image(app)
	c.SecurityContext.ReadOnlyRootFilesystem, c.SecurityContext.Capabilities.Drop = true, []string{"ALL"}
	security := podSecurity{
		RunAsNonRoot: true, RunAsUser: user, RunAsGroup: user, FSGroup: user, SeccompProfile: kubeType{"RuntimeDefault"},
	}
	return podTemplate{kubeMeta{Labels: d.labels(app)}, podSpec{SecurityContext: security, Containers: []podContainer{c}}}
}

func (d *deployment) proxyService() kubeObject {
	ports := []kubePort{{Name: "proxy", Port: d.ProxyPort}, {Name: "canary", Port: d.CanaryPort}}
	return d.object("v1", "Service", "proxy", serviceSpec{Selector: d.labels("proxy"), Ports: ports})
}

func (d *deployment) proxyDeployment() kubeObject {
	proxy := podContainer{
		Ports: []kubePort{{Name: "proxy", ContainerPort: d.ProxyPort}, {Name: "canary", ContainerPort: d.CanaryPort}},
		Resources: containerResources{
			Requests: map[string]string{"cpu": "50m", "memory": "64Mi"}, Limits: map[string]string{"cpu": "1", "memory": "256Mi"},
		},
		VolumeMounts: []containerMount{{Name: "config", MountPath: "/etc/ccfleet", ReadOnly: true}},
	}
	proxy.ReadinessProbe.TCPSocket.Port = "canary"
	pod := d.restrictedPod("proxy", proxyUser, proxy)
	pod.Spec.Volumes = []podVolume{{Name: "config", ConfigMap: kubeReference{Name: d.configMapName("proxy")}}}
	// A cluster lets no upgrade change this selector.
	selector := kubeSelector{map[string]string{appLabel: "proxy"}}
	// An old proxy, with its old list of hosts, stops before the new one starts.
	spec := deploymentSpec{Strategy: kubeType{"Recreate"}, Selector: selector, Template: pod}
	return d.object("apps/v1", "Deployment", "proxy", spec)
}

func (d *deployment) job() kubeObject {
	const agentUser = 1000
	limits := map[string]string{"cpu": fmt.Sprintf("%dm", d.Resources.MilliCPUs), "memory": fmt.Sprintf("%dMi", d.Resources.MemoryMiB)}
	pod := d.restrictedPod("agent", agentUser, podContainer{
		Args: []string{"claude", "--print", "--", "$(CCFLEET_PROMPT)"}, Resources: containerResources{Limits: limits}, Env: d.jobEnv(),
		VolumeMounts: append(d.policyMounts(), []containerMount{
			{Name: "workspace", MountPath: "/workspace"}, {Name: "home", MountPath: d.Home}, {Name: "tmp", MountPath: "/tmp"},
		}...),
	})
	spec, empty := &pod.Spec, &struct{}{}
	spec.RestartPolicy, spec.RuntimeClassName = "Never", d.RuntimeClass
	// The agent has no DNS, so the entrypoint takes the proxy's address from the Service's variable.
	spec.EnableServiceLinks, spec.DNSPolicy, spec.DNSConfig = true, "None", podDNS{[]string{"127.0.0.1"}}
	spec.Volumes = []podVolume{
		{Name: "policy", ConfigMap: kubeReference{Name: d.configMapName("policy")}},
		{Name: "workspace", EmptyDir: empty}, {Name: "home", EmptyDir: empty}, {Name: "tmp", EmptyDir: empty},
	}
	if len(d.FileEnv) > 0 {
		files := &secretVolume{SecretName: "credentials", Optional: true}
		for _, name := range d.FileEnv {
			files.Items = append(files.Items, volumeItem{Key: name, Path: name})
		}
		spec.Volumes = append(spec.Volumes, podVolume{Name: "credentials", Secret: files})
		agent := &spec.Containers[0]
		agent.VolumeMounts = append(agent.VolumeMounts, containerMount{Name: "credentials", MountPath: credentialsDir, ReadOnly: true})
	}
	return d.object("batch/v1", "Job", "agent", jobSpec{BackoffLimit: 0, Template: pod})
}

// policyMounts put the ConfigMap over the managed directory, or over its files alone if the image has shipped ones there.
func (d *deployment) policyMounts() (mounts []containerMount) {
	managed := "/" + catalog.Linux.ManagedDirectory()
	if !slices.ContainsFunc(d.Shipped, func(file resolve.Shipment) bool { return file.Place != nil }) {
		return []containerMount{{Name: "policy", MountPath: managed, ReadOnly: true}}
	}
	for _, file := range d.Policy {
		mounts = append(mounts, containerMount{Name: "policy", MountPath: managed + "/" + file.Path, SubPath: file.Path, ReadOnly: true})
	}
	return mounts
}

func (d *deployment) jobEnv() []containerEnv {
	env := []containerEnv{
		{Name: "CCFLEET_PROMPT", ValueFrom: envSource{ConfigMapKeyRef: kubeReference{Name: "task", Key: "prompt"}}},
		{Name: "CCFLEET_PROXY_SERVICE", Value: "proxy"},
		{Name: "CCFLEET_CANARY_PORT", Value: strconv.Itoa(d.CanaryPort)},
	}
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		env = append(env, containerEnv{Name: name, Value: d.Env[name]})
	}
	for _, name := range d.PassedEnv {
		if slices.Contains(d.FileEnv, name) {
			env = append(env, containerEnv{Name: name, Value: d.CredentialPath(name)})
			continue
		}
		secret := kubeReference{Name: "credentials", Key: name, Optional: true}
		env = append(env, containerEnv{Name: name, ValueFrom: envSource{SecretKeyRef: secret}})
	}
	return env
}
