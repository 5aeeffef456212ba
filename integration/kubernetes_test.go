package integration

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/orchestrator/deploy"
)

func TestKubernetesObjectsDecodeStrictly(t *testing.T) {
	testCases := []struct {
		name          string
		job           deploy.Job
		expectedKinds []string
	}{
		{
			name:          "run",
			job:           clitest.NewDeployJob(t, 128, 0),
			expectedKinds: []string{"PersistentVolumeClaim", "ConfigMap", "Service", "Job", "Job"},
		},
		{
			name:          "sweep",
			job:           clitest.NewDeployJob(t, 0, 7),
			expectedKinds: []string{"PersistentVolumeClaim", "ConfigMap", "Job"},
		},
	}
	decoder := newStrictDecoder(t)
	// A run and a sweep of one scenario may share a namespace, in which each kind/name must be unique.
	seenObjectKeys := map[string]bool{}

	for _, testCase := range testCases {
		manifest, err := deploy.RenderKubernetes(testCase.job)
		if err != nil {
			t.Fatalf("%s: %v", testCase.name, err)
		}
		// The claim is the first document, and the only one that is not in the job's own manifest.
		claim, err := deploy.RenderKubernetesClaim(testCase.job)
		if err != nil {
			t.Fatalf("%s: %v", testCase.name, err)
		}
		manifest = claim + manifest
		misspelledManifest := strings.Replace(manifest, "accessModes", "accessmodes", 1)
		if _, _, err := decoder.Decode([]byte(misspelledManifest), nil, nil); err == nil {
			t.Errorf("%s: the decoder accepted the unknown field accessmodes, expected an error", testCase.name)
		}

		var actualKinds []string
		for document := range strings.SplitSeq(manifest, "\n---\n") {
			object, objectType, err := decoder.Decode([]byte(document), nil, nil)
			if err != nil {
				t.Fatalf("%s: %v in:\n%s", testCase.name, err, document)
			}
			actualKinds = append(actualKinds, objectType.Kind)

			objectName := object.(metav1.Object).GetName()
			objectKey := objectType.Kind + "/" + objectName
			if problems := validation.IsDNS1035Label(objectName); problems != nil {
				t.Errorf("%s: the name of %s is not a DNS label: %q", testCase.name, objectKey, problems)
			}
			if seenObjectKeys[objectKey] {
				t.Errorf("%s: %s is defined twice", testCase.name, objectKey)
			}
			seenObjectKeys[objectKey] = true

			if kubernetesJob, ok := object.(*batchv1.Job); ok {
				checkKubernetesJob(t, kubernetesJob, testCase.job)
			}
		}
		if !slices.Equal(actualKinds, testCase.expectedKinds) {
			t.Errorf("%s: the object kinds are %q, expected %q", testCase.name, actualKinds, testCase.expectedKinds)
		}
	}
}

// newStrictDecoder returns a decoder for the batch and core API groups that rejects unknown and duplicate fields.
func newStrictDecoder(t *testing.T) runtime.Decoder {
	t.Helper()
	scheme := runtime.NewScheme()
	if err := batchv1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	if err := corev1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	return serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
}

// checkKubernetesJob checks one of the Kubernetes Jobs that were rendered from deployJob.
func checkKubernetesJob(t *testing.T, kubernetesJob *batchv1.Job, deployJob deploy.Job) {
	t.Helper()
	name := kubernetesJob.Name
	pod := kubernetesJob.Spec.Template.Spec
	container := pod.Containers[0]
	if container.Resources.Limits.Memory().IsZero() {
		t.Errorf("%s has no memory limit: %+v", name, container.Resources)
	}
	if !*pod.SecurityContext.RunAsNonRoot {
		t.Errorf("%s: runAsNonRoot is false, expected true", name)
	}

	subcommand := container.Args[0]
	if subcommand != "run" {
		actualCompletions := int(*kubernetesJob.Spec.Completions)
		expectedCompletions := deployJob.WorkerCount + deployJob.ShardCount
		if actualCompletions != expectedCompletions {
			t.Errorf("%s has %d completions, expected %d", name, actualCompletions, expectedCompletions)
		}
	}
	if subcommand != "worker" {
		// Kubernetes expands $(NAME) in an argument, and reads $$ as one dollar sign.
		escapedArgument := container.Args[2]
		unescapedArgument := strings.ReplaceAll(escapedArgument, "$$", "$")
		if unescapedArgument != clitest.ManifestInjectionArgument || escapedArgument == clitest.ManifestInjectionArgument {
			t.Errorf("%s has the argument %q, expected %q with each $ doubled", name, escapedArgument, clitest.ManifestInjectionArgument)
		}
	}

	for _, mount := range container.VolumeMounts {
		hasVolume := slices.ContainsFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
		if !hasVolume {
			t.Errorf("%s mounts the volume %s, which its pod does not define", name, mount.Name)
		}
	}
}

// decodeObjects returns the objects of one type in a manifest.
func decodeObjects[T runtime.Object](t *testing.T, manifest string) (objects []T) {
	t.Helper()
	// The first document has only comments.
	for _, document := range strings.Split(manifest, "\n---\n")[1:] {
		object, _, err := newStrictDecoder(t).Decode([]byte(document), nil, nil)
		if err != nil {
			t.Fatalf("%v in:\n%s", err, document)
		}
		if match, ok := object.(T); ok {
			objects = append(objects, match)
		}
	}
	return objects
}

func TestDeletingJobManifestKeepsResults(t *testing.T) {
	for _, job := range []deploy.Job{clitest.NewDeployJob(t, 3, 0), clitest.NewDeployJob(t, 0, 3)} {
		manifest, err := deploy.RenderKubernetes(job)
		if err != nil {
			t.Fatal(err)
		}
		claim, err := deploy.RenderKubernetesClaim(job)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(manifest, "kind: PersistentVolumeClaim") {
			t.Errorf("kubectl delete -f would delete the claim in:\n%s", manifest)
		}
		expectedName := decodeObjects[*corev1.PersistentVolumeClaim](t, "\n---\n"+claim)[0].Name
		actualName := decodeObjects[*batchv1.Job](t, manifest)[0].Spec.Template.Spec.Volumes[0].PersistentVolumeClaim.ClaimName
		if actualName != expectedName {
			t.Errorf("the Job stores its results on the claim %s, expected %s", actualName, expectedName)
		}
	}
}

func TestEvictionDoesNotUseShardRetries(t *testing.T) {
	manifest, err := deploy.RenderKubernetes(clitest.NewDeployJob(t, 0, 3))
	if err != nil {
		t.Fatal(err)
	}
	// The first rule that matches applies.
	actual := decodeObjects[*batchv1.Job](t, manifest)[0].Spec.PodFailurePolicy.Rules[0]
	expected := batchv1.PodFailurePolicyRule{
		Action:          batchv1.PodFailurePolicyActionIgnore,
		OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}},
	}
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("the first rule for failed pods is %+v, expected %+v", actual, expected)
	}
}

// The pod must be in the group of the Jobs' files, or it cannot read lost+found and kubectl cp fails.
func TestDocumentedFetchPodHasUserAndGroupOfJobs(t *testing.T) {
	page, err := os.ReadFile("../docs/cluster.md")
	if err != nil {
		t.Fatal(err)
	}
	_, command, _ := strings.Cut(string(page), "--overrides='")
	overrides, _, _ := strings.Cut(command, "'")
	var fetchPod corev1.Pod
	if err := json.Unmarshal([]byte(overrides), &fetchPod); err != nil {
		t.Fatal(err)
	}
	manifest, err := deploy.RenderKubernetes(clitest.NewDeployJob(t, 3, 0))
	if err != nil {
		t.Fatal(err)
	}

	actual := fetchPod.Spec.SecurityContext
	expected := decodeObjects[*batchv1.Job](t, manifest)[0].Spec.Template.Spec.SecurityContext
	if !reflect.DeepEqual(actual.RunAsUser, expected.RunAsUser) || !reflect.DeepEqual(actual.RunAsGroup, expected.FSGroup) {
		t.Errorf("the fetch pod has the security context %v, expected the user and the fsGroup of %v", actual, expected)
	}
}
