// Command kubecheck reads manifests on standard input, decodes each strictly into its Kubernetes API
// type, and holds every pod to the restricted Pod Security Standard. It prints the objects as JSON
// by "Kind/name". It is a module of its own to keep Kubernetes out of the product's dependencies.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	apps "k8s.io/api/apps/v1"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

func main() {
	if err := checkAll(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func checkAll(in io.Reader, out io.Writer) error {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(apps.AddToScheme, batch.AddToScheme, core.AddToScheme, networking.AddToScheme)
	if err := groups.AddToScheme(scheme); err != nil {
		return err
	}
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	objects := map[string]runtime.Object{}
	for documents := yaml.NewYAMLReader(bufio.NewReader(in)); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return json.NewEncoder(out).Encode(objects)
		} else if err != nil {
			return err
		}
		object, kind, err := decoder.Decode(document, nil, nil)
		if err != nil {
			return err
		}
		metadata := object.(meta.Object)
		id := kind.Kind + "/" + metadata.GetName()
		invalid := validation.ValidateObjectMetaAccessor(metadata,
			kind.Kind != "Namespace", validation.NameIsDNSLabel, field.NewPath("metadata"))
		if err := errors.Join(invalid.ToAggregate(), checkPod(object)); err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
		objects[id] = object
	}
}

func checkPod(object runtime.Object) error {
	var pod core.PodTemplateSpec
	switch workload := object.(type) {
	case *batch.Job:
		pod = workload.Spec.Template
	case *apps.Deployment:
		pod = workload.Spec.Template
	default:
		return nil
	}
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		return err
	}
	restricted := api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}
	if result := policy.AggregateCheckResults(evaluator.EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec)); !result.Allowed {
		return errors.New(result.ForbiddenDetail())
	}
	return nil
}
