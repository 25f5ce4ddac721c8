package model_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// The things that the blueprint installs. Their objects are named after them, whatever the add-on is called.
const (
	database = "database"
	store    = "store"
	left     = "left"
	right    = "right"
	operator = "operator"
	ledger   = "ledger"
)

// addon is the state of one of them.
type addon struct {
	thing   string
	absent  bool
	renamed bool
	// elsewhere puts it into the second namespace.
	elsewhere bool
	edition   int
	replicas  int
	// trouble is set for one run only.
	trouble string
}

// design is what the blueprint says.
type design struct {
	addons []*addon
	// holder is the thing that renders the Deployment "moved".
	holder   string
	rotation int
	// timeout is that of each add-on without trouble.
	timeout time.Duration
}

func firstDesign(timeout time.Duration) *design {
	d := &design{holder: left, timeout: timeout}
	for _, thing := range []string{database, store, left, right, operator, ledger} {
		d.addons = append(d.addons, &addon{thing: thing, replicas: 2})
	}
	return d
}

func (d *design) addon(thing string) *addon {
	for _, a := range d.addons {
		if a.thing == thing {
			return a
		}
	}
	return nil
}

func (d *design) pick(r *rand.Rand, things ...string) *addon {
	return d.addon(things[r.IntN(len(things))])
}

// edit makes one everyday change, and says what it was.
func (d *design) edit(r *rand.Rand) string {
	a := d.addons[r.IntN(len(d.addons))]
	switch r.IntN(10) {
	case 0, 1:
		a.absent = !a.absent
	case 2, 3:
		a = d.pick(r, database, store)
		a.absent = !a.absent
	case 4:
		a.renamed = !a.renamed
		return "rename " + a.thing
	case 5, 6:
		d.holder = map[string]string{left: right, right: left}[d.holder]
		return "move the Deployment to " + d.holder
	case 7:
		a = d.pick(r, database, store)
		a.elsewhere = !a.elsewhere
		return "move " + a.thing + " to the other namespace"
	case 8:
		d.rotation++
		return "rotate the secret"
	default:
		a = d.pick(r, database, database, store, left, right)
		a.edition, a.replicas = a.edition+1, 3-a.replicas
		return "change the values of " + a.thing
	}
	if a.absent {
		return "remove " + a.thing
	}
	return "add " + a.thing + " again"
}

// The troubles that make an add-on's step fail.
const (
	brokenImage = "image: sandbox.invalid/missing-image"
	slowStart   = "delay: 1h"
)

// text returns the blueprint. name is that of the blueprint and of its first namespace.
func (d *design) text(name string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%ssecrets: {planted: {env: PLANTED}}\naddons:\n", header(name))
	for _, a := range d.addons {
		if a.absent {
			continue
		}
		key, namespace := a.thing, name
		if a.renamed {
			key += "-new"
		}
		if a.elsewhere {
			namespace += "-b"
		}
		timeout := d.timeout
		if a.trouble != "" {
			timeout = time.Second
		}
		fmt.Fprintf(&b, "  %s:\n    namespace: %s\n    timeout: %s\n", key, namespace, timeout)
		values := []string{"name: " + a.thing, fmt.Sprintf(`note: "%d ${{ secrets.planted }}"`, a.edition)}
		chart := a.thing
		switch a.thing {
		case ledger:
			b.WriteString("    manifests: [ledger.yaml]\n")
			continue
		case operator:
			values = values[1:]
		case database:
			values = append(values, fmt.Sprintf("replicas: %d, whenDeleted: Delete, whenScaled: Delete", a.replicas))
			// The guest's password is asked for before the owner's, and comes with the first change of the values.
			values = append(values, fmt.Sprintf("guest: %t, host: host-%d", a.edition > 0, a.edition))
		case left, right:
			chart = "web"
		}
		if a.thing == d.holder {
			values = append(values, "extras: [moved]")
		}
		if a.trouble != "" {
			values = append(values, a.trouble)
		}
		fmt.Fprintf(&b, "    chart: ./charts/%s\n    values: {%s}\n", chart, strings.Join(values, ", "))
	}
	return b.String()
}

func header(name string) string {
	return fmt.Sprintf("apiVersion: slipway.dev/v1\nkind: Blueprint\nname: %s\ncluster: {kubeContext: %s}\n", name, contextName)
}
