package deploy

import (
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"text/template"
)

// MaxShardCount is the maximum number of shards of a sweep. It is the maximum parallelism of a Kubernetes Indexed Job.
const MaxShardCount = 100_000

// maxConfigMapBytes is the maximum total size of a job's files on Kubernetes, which limits a ConfigMap to 1 MiB.
const maxConfigMapBytes = 1_000_000

// worldReadablePermission is the permission bit that lets users other than the owner and the group read a file.
const worldReadablePermission fs.FileMode = 0o004

//go:embed *.tmpl
var templateFiles embed.FS

var templateFunctions = template.FuncMap{
	// Every Go escape sequence is valid in a double-quoted YAML string. JSON encoding would leave control characters that YAML rejects.
	"quoteString":    strconv.Quote,
	"quoteLiteral":   quoteLiteral,
	"readFileBase64": readFileBase64,
}

var templates = template.Must(template.New("").Funcs(templateFunctions).ParseFS(templateFiles, "*.tmpl"))

// quoteLiteral returns text as a YAML string that is exempt from variable expansion.
// Compose and Kubernetes both expand variables in a command, and both read $$ as one dollar sign.
func quoteLiteral(text string) string {
	return strconv.Quote(strings.ReplaceAll(text, "$", "$$"))
}

func readFileBase64(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(content), nil
}

// RenderCompose returns the Compose file for job, which must be a run. `docker stack deploy` also accepts the file.
// The container mounts the job's files from the host, so RenderCompose returns an error if one is not world-readable.
func RenderCompose(job Job) (string, error) {
	return renderManifest("compose.tmpl", job, checkWorldReadable)
}

func checkWorldReadable(path string, info fs.FileInfo) error {
	if info.Mode()&worldReadablePermission == 0 {
		return fmt.Errorf("%s is not world-readable, and the container runs as a different user; run chmod o+r on it", path)
	}
	return nil
}

// RenderKubernetes returns the Kubernetes objects for job, as a multi-document YAML file.
// The job's files are embedded in a ConfigMap, so RenderKubernetes returns an error if they total more than 1 MB.
func RenderKubernetes(job Job) (string, error) {
	var totalBytes int64
	checkTotalSize := func(path string, info fs.FileInfo) error {
		totalBytes += info.Size()
		if totalBytes > maxConfigMapBytes {
			return fmt.Errorf("with %s the scenario's files total %d bytes, which exceeds the ConfigMap limit of %d bytes",
				path, totalBytes, maxConfigMapBytes)
		}
		return nil
	}
	return renderManifest("kubernetes.tmpl", job, checkTotalSize)
}

// RenderKubernetesClaim returns the persistent volume claim on which the objects of [RenderKubernetes] store their results.
// It is a separate manifest, so that deleting those objects cannot delete the results.
func RenderKubernetesClaim(job Job) (string, error) {
	return renderManifest("kubernetes_claim.tmpl", job, func(string, fs.FileInfo) error { return nil })
}

// renderManifest validates job and executes the template templateName on it.
// It calls checkFile on each of the job's files, in order, to apply the platform's own restrictions.
func renderManifest(templateName string, job Job, checkFile func(path string, info fs.FileInfo) error) (string, error) {
	if job.Image == "" {
		return "", errors.New("--image needs the name of an image, such as wavetank:local")
	}
	for _, path := range job.FilePaths {
		info, err := os.Stat(path)
		if err != nil {
			return "", err
		}
		if !info.Mode().IsRegular() {
			return "", fmt.Errorf("%s is not a regular file, so a container cannot mount it; save its content to a file first", path)
		}
		if err := checkFile(path, info); err != nil {
			return "", err
		}
	}

	var manifest strings.Builder
	err := templates.ExecuteTemplate(&manifest, templateName, job)
	return manifest.String(), err
}
