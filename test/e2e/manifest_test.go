//go:build e2e && linux

package e2e

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"
)

// object holds the fields that these tests read, of any kind of Kubernetes object.
type object struct {
	Kind     string
	Metadata metadata
	Data     map[string]string
	Spec     struct {
		Replicas    int
		ServiceName string
		Template    struct {
			Metadata metadata
			Spec     podSpec
		}
		VolumeClaimTemplates []struct{ Metadata metadata }

		Selector json.RawMessage

		PodSelector     selector
		PolicyTypes     []string
		Ingress, Egress []rule
	}

	text []byte
}

type metadata struct {
	Name   string
	Labels map[string]string
}

type podSpec struct {
	ServiceAccountName            string
	TerminationGracePeriodSeconds int
	SecurityContext               struct{ RunAsUser, RunAsGroup, FSGroup uint32 }
	Containers                    []container
	Volumes                       []struct {
		Name   string
		Secret *struct {
			SecretName  string
			DefaultMode uint32
		}
		PersistentVolumeClaim *struct{ ClaimName string }
	}
}

type container struct {
	Image         string
	Command, Args []string
	EnvFrom       []struct{ ConfigMapRef, SecretRef *reference }
	Env           []struct {
		Name, Value string
		ValueFrom   struct {
			FieldRef         struct{ FieldPath string }
			ResourceFieldRef struct{ Resource string }
		}
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	Resources                                   struct{ Limits struct{ CPU, Memory string } }
	StartupProbe, ReadinessProbe, LivenessProbe *struct{ HTTPGet struct{ Path, Port string } }
	VolumeMounts                                []struct {
		Name, MountPath string
		ReadOnly        bool
	}
}

type reference struct {
	Name     string
	Optional bool
}

type selector struct {
	MatchLabels      map[string]string
	MatchExpressions []struct {
		Key, Operator string
		Values        []string
	}
}

func (s selector) matches(labels map[string]string) bool {
	for key, value := range s.MatchLabels {
		if labels[key] != value {
			return false
		}
	}
	for _, e := range s.MatchExpressions {
		if slices.Contains(e.Values, labels[e.Key]) != (e.Operator == "In") {
			return false
		}
	}
	return true
}

// rule is one of a network policy.
type rule struct {
	From, To []struct {
		PodSelector, NamespaceSelector *selector
		IPBlock                        *struct{ CIDR netip.Prefix }
	}
	Ports []struct{ Port int }
}

// manifests is the output of kustomize.
type manifests []object

func render(t *testing.T, folder string) manifests {
	t.Helper()
	return parse(t, output(t, kubectl, "kustomize", folder))
}

func parse(t *testing.T, text []byte) (m manifests) {
	t.Helper()
	for document := range bytes.SplitSeq(text, []byte("---\n")) {
		o := object{text: document}
		if must(t, yaml.Unmarshal(document, &o)); o.Kind != "" {
			m = append(m, o)
		}
	}
	return m
}

func (m manifests) ofKind(kinds ...string) manifests {
	return slices.DeleteFunc(slices.Clone(m), func(o object) bool { return !slices.Contains(kinds, o.Kind) })
}

func (m manifests) workloads() manifests { return m.ofKind("StatefulSet", "Deployment", "Job") }

func (m manifests) find(t *testing.T, kind, name string) object {
	t.Helper()
	i := slices.IndexFunc(m, func(o object) bool { return o.Kind == kind && o.Metadata.Name == name })
	if i < 0 {
		t.Fatalf("the manifests have no %s %s", kind, name)
	}
	return m[i]
}

func (m manifests) text() (all []byte) {
	for _, o := range m {
		all = slices.Concat(all, []byte("---\n"), o.text)
	}
	return all
}
