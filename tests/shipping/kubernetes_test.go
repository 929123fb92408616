package shipping

import (
	"fmt"
	"strings"
	"testing"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	disruption "k8s.io/api/policy/v1"
	security "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/yaml"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

func TestKubernetes(t *testing.T) {
	var clients, nodes core.Service
	var set apps.StatefulSet
	documents := strings.Split(read(t, "deploy/kubernetes/keelson.yaml"), "\n---\n")
	for i, object := range []any{&clients, &nodes, &disruption.PodDisruptionBudget{}, &set} {
		if err := yaml.UnmarshalStrict([]byte(documents[i]), object); err != nil {
			t.Fatal(err)
		}
	}
	pod := set.Spec.Template
	restricted := security.LevelVersion{Level: security.LevelRestricted, Version: security.LatestVersion()}
	verdict := policy.AggregateCheckResults(must(policy.NewEvaluator(policy.DefaultChecks(), nil))(t).EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec))
	if !verdict.Allowed {
		t.Error(verdict.ForbiddenDetail())
	}
	if set.Spec.ServiceName != nodes.Name || !nodes.Spec.PublishNotReadyAddresses || set.Spec.PodManagementPolicy != apps.ParallelPodManagement {
		t.Fatal("the pods could not find each other before they are ready")
	}

	image, container, founders := readDockerfile(t), pod.Spec.Containers[0], int(*set.Spec.Replicas)
	if mount := container.VolumeMounts[0]; mount.Name != set.Spec.VolumeClaimTemplates[0].Name || mount.MountPath != image.volumes[0] {
		t.Errorf("%+v does not keep the image's data", mount)
	}
	var names []string
	for ordinal := range founders + 1 {
		names = append(names, fmt.Sprintf("%s-%d.%s", set.Name, ordinal, nodes.Name))
	}
	m := newMachines(t, installed(t), names...)
	start := func(ordinal int) {
		m.start(ordinal, image.command, append(image.variables, podVariables(container, fmt.Sprintf("%s-%d", set.Name, ordinal))...))
	}
	probe := func(ordinal int, probe *core.Probe) error {
		_, err := fetch("http://" + m.nodes[ordinal].HTTP + probe.HTTPGet.Path)
		return err
	}

	start(0)
	harness.Eventually(t, "the first pod to start", func() error { return probe(0, container.StartupProbe) })
	if probe(0, container.LivenessProbe) != nil || probe(0, container.ReadinessProbe) == nil {
		t.Fatal("a pod without a leader must be alive, and not ready")
	}
	for ordinal := 1; ordinal < founders; ordinal++ {
		start(ordinal)
	}
	harness.Eventually(t, "the first pod to be ready", func() error { return probe(0, container.ReadinessProbe) })
	start(founders)
	m.requireService("leveldb")
}

// podVariables does what the kubelet does, in the namespace shop.
func podVariables(container core.Container, pod string) (variables []string) {
	known := map[string]string{"metadata.name": pod, "metadata.namespace": "shop", "cluster-secret": harness.Secret, "admin-password": harness.Password}
	var earlier []string
	for _, variable := range container.Env {
		value := strings.NewReplacer(earlier...).Replace(variable.Value)
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			value = known[from.FieldRef.FieldPath]
		} else if from != nil {
			value = known[from.SecretKeyRef.Key]
		}
		variables, earlier = append(variables, variable.Name+"="+value), append(earlier, "$("+variable.Name+")", value)
	}
	return variables
}
