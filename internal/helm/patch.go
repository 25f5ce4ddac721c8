package helm

// Patch changes some of a chart's objects.
type Patch struct{}

func (p Parser) patch(objects []*Object, _ Input) ([]*Object, error) { return objects, nil }
