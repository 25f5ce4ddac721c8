package catalog

// EKSObject is an object that EKS installs with an add-on. EKS's own marks do not say for which add-on it is.
type EKSObject struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Optional is set if some versions lack it, and OptionalWith names a value that can leave it out.
	Optional     bool   `json:"optional"`
	OptionalWith string `json:"optionalWith"`
	// Replicas is a Deployment's size, unless the value that ReplicasFrom names is set.
	Replicas     int    `json:"replicas"`
	ReplicasFrom string `json:"replicasFrom"`
}

// EKSObjects returns what is known of the objects of the EKS add-on with that name of EKS's.
func EKSObjects(addon string) []EKSObject { return conventionsByAddon()[addon].EKSObjects }
