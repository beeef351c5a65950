package emit

// These are the parts of the Kubernetes API that the target writes. The end-to-end tests check the output against the real types.
type (
	kubeObject struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Metadata   kubeMeta `json:"metadata,omitzero"`
		Spec       any      `json:"spec,omitzero"` // its type follows from Kind
		// A ConfigMap has these instead,
		Immutable bool              `json:"immutable,omitempty"`
		Data      map[string]string `json:"data,omitempty"`
		// and a Kustomization these.
		Resources      []string `json:"resources,omitempty"`
		Configurations []string `json:"configurations,omitempty"`
	}
	kubeMeta struct {
		Name      string            `json:"name,omitempty"`
		Namespace string            `json:"namespace,omitempty"`
		Labels    map[string]string `json:"labels,omitempty"`
	}
	kubeSelector struct {
		MatchLabels map[string]string `json:"matchLabels,omitempty"`
	}
	kubeType struct {
		Type string `json:"type"`
	}
	kubeReference struct {
		Name     string `json:"name"`
		Key      string `json:"key,omitempty"`
		Optional bool   `json:"optional,omitempty"`
	}
	kubePort struct {
		Name          string `json:"name,omitempty"`
		Protocol      string `json:"protocol,omitempty"`
		Port          int    `json:"port,omitempty"`
		ContainerPort int    `json:"containerPort,omitempty"`
	}

	networkPolicySpec struct {
		PodSelector kubeSelector  `json:"podSelector"`
		PolicyTypes []string      `json:"policyTypes"`
		Ingress     []networkRule `json:"ingress,omitempty"`
		Egress      []networkRule `json:"egress,omitempty"`
	}
	networkRule struct {
		From  []networkPeer `json:"from,omitempty"`
		To    []networkPeer `json:"to,omitempty"`
		Ports []kubePort    `json:"ports"`
	}
	networkPeer struct {
		PodSelector kubeSelector `json:"podSelector"`
	}

	serviceSpec struct {
		Selector map[string]string `json:"selector"`
		Ports    []kubePort        `json:"ports"`
	}
	deploymentSpec struct {
		Strategy kubeType     `json:"strategy"`
		Selector kubeSelector `json:"selector"`
		Template podTemplate  `json:"template"`
	}
	jobSpec struct {
		BackoffLimit int         `json:"backoffLimit"`
		Template     podTemplate `json:"template"`
	}

	podTemplate struct {
		Metadata kubeMeta `json:"metadata"`
		Spec     podSpec  `json:"spec"`
	}
	podSpec struct {
		RestartPolicy                string         `json:"restartPolicy,omitempty"`
		AutomountServiceAccountToken bool           `json:"automountServiceAccountToken"`
		SecurityContext              podSecurity    `json:"securityContext"`
		RuntimeClassName             string         `json:"runtimeClassName,omitempty"`
		EnableServiceLinks           bool           `json:"enableServiceLinks"`
		DNSPolicy                    string         `json:"dnsPolicy,omitempty"`
		DNSConfig                    podDNS         `json:"dnsConfig,omitzero"`
		Containers                   []podContainer `json:"containers"`
		Volumes                      []podVolume    `json:"volumes"`
	}
	podSecurity struct {
		RunAsNonRoot   bool     `json:"runAsNonRoot"`
		RunAsUser      int      `json:"runAsUser"`
		RunAsGroup     int      `json:"runAsGroup"`
		FSGroup        int      `json:"fsGroup"`
		SeccompProfile kubeType `json:"seccompProfile"`
	}
	podDNS struct {
		Nameservers []string `json:"nameservers"`
	}
	podVolume struct {
		Name      string        `json:"name"`
		ConfigMap kubeReference `json:"configMap,omitzero"`
		EmptyDir  *struct{}     `json:"emptyDir,omitempty"`
		Secret    *secretVolume `json:"secret,omitempty"`
	}
	secretVolume struct {
		SecretName string       `json:"secretName"`
		Optional   bool         `json:"optional"`
		Items      []volumeItem `json:"items"`
	}
	volumeItem struct {
		Key  string `json:"key"`
		Path string `json:"path"`
	}

	podContainer struct {
		Name            string             `json:"name"`
		Image           string             `json:"image"`
		Args            []string           `json:"args,omitempty"`
		SecurityContext containerSecurity  `json:"securityContext"`
		Ports           []kubePort         `json:"ports,omitempty"`
		ReadinessProbe  containerProbe     `json:"readinessProbe,omitzero"`
		Resources       containerResources `json:"resources"`
		Env             []containerEnv     `json:"env,omitempty"`
		VolumeMounts    []containerMount   `json:"volumeMounts"`
	}
	containerSecurity struct {
		AllowPrivilegeEscalation bool `json:"allowPrivilegeEscalation"`
		ReadOnlyRootFilesystem   bool `json:"readOnlyRootFilesystem"`
		Capabilities             struct {
			Drop []string `json:"drop"`
		} `json:"capabilities"`
	}
	containerProbe struct {
		TCPSocket struct {
			Port string `json:"port"`
		} `json:"tcpSocket"`
	}
	containerResources struct {
		Requests map[string]string `json:"requests,omitempty"`
		Limits   map[string]string `json:"limits"`
	}
	containerEnv struct {
		Name      string    `json:"name"`
		Value     string    `json:"value,omitempty"`
		ValueFrom envSource `json:"valueFrom,omitzero"`
	}
	envSource struct {
		ConfigMapKeyRef kubeReference `json:"configMapKeyRef,omitzero"`
		SecretKeyRef    kubeReference `json:"secretKeyRef,omitzero"`
	}
	containerMount struct {
		Name      string `json:"name"`
		MountPath string `json:"mountPath"`
		SubPath   string `json:"subPath,omitempty"`
		ReadOnly  bool   `json:"readOnly,omitempty"`
	}
)
