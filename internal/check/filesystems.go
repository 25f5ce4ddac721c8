package check

import (
	"context"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

const (
	efsAddon       = "aws-efs-csi-driver"
	efsProvisioner = "efs.csi.aws.com"
	// efsClass is the class that the catalog makes for the add-on's file system.
	efsClass = "efs"
	efsFix   = "give " + efsAddon + " options: {fileSystemId: fs-...}, which makes the storage class " + efsClass
)

// efsDriver returns the EFS driver, or nil if the blueprint has none.
func (r *run) efsDriver() *render.Unit {
	for _, u := range r.Result.Units {
		if u.EKS != nil && u.EKS.Name == efsAddon {
			return u
		}
	}
	return nil
}

// fileSystems warns of an EFS driver that has no file system to serve. It is no error, since a class or a volume may be made elsewhere.
func (r *run) fileSystems(ctx context.Context) diag.Findings {
	var findings diag.Findings
	served := false
	for _, u := range r.Result.Units {
		for _, o := range u.All() {
			served = served || usesEFS(o.Data)
			parameters := kube.Map(o.Data, "parameters")
			if usesEFS(o.Data) && parameters["provisioningMode"] != nil && parameters["fileSystemId"] == nil && parameters["fileSystemIdConfigRef"] == nil && parameters["fileSystemIdSecretRef"] == nil {
				f := about(u, o, diag.NoStorageClass, " names no file system, so its claims would stay Pending").WithFix("add parameters.fileSystemId")
				findings = append(findings, warningIf(true, f))
			}
		}
	}
	driver := r.efsDriver()
	// Workloads and the cluster of someone else may have classes and volumes that are not seen.
	unseen := r.unseen() || len(r.Blueprint.GitOps.Applications) > 0 || r.Live == nil && !r.ours()
	if driver == nil || served || unseen || r.clusterUsesEFS(ctx) {
		return findings
	}
	f := driver.Warningf(diag.NoStorageClass, "the driver has no file system: Slipway makes none, and no storage class or volume names one")
	return append(findings, f.WithFix("%s; or add a StorageClass or PersistentVolume under manifests", efsFix))
}

// clusterUsesEFS is also true if that cannot be read.
func (r *run) clusterUsesEFS(ctx context.Context) bool {
	if r.Live == nil {
		return false
	}
	volumes, err := r.list(ctx, kube.Core("PersistentVolume", "", ""), "")
	return err != nil || r.Live.StorageClasses == nil || slices.ContainsFunc(slices.Concat(r.Live.StorageClasses, volumes), usesEFS)
}

// usesEFS reports whether an object is a storage class or a volume of the EFS driver.
func usesEFS(object map[string]any) bool {
	return kube.Text(object, "provisioner") == efsProvisioner || kube.Text(object, "spec", "csi", "driver") == efsProvisioner
}
