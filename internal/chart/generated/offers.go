package generated

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/kube"
)

// Past is what came before a render.
type Past struct {
	// Objects holds the predecessor of each of the Landings' Pairs, or nil.
	Objects []map[string]any
	// Known are the values in the release's records. Another tool's have none.
	Known []Value
	// Chosen are the passwords that the release had among its values, and has no longer.
	Chosen []string
	// InChart reports whether a text is the chart's own, such as "changeme", and so must never become a password.
	InChart func(text string) bool
}

// Lasting returns the values that outlast a revision: all that land somewhere, but for those that only start pods anew.
func (l *Landings) Lasting() map[Call]bool {
	jobs := map[Call][]string{}
	for _, at := range l.landings {
		if pair := l.Pairs[at.pair]; pair.runsOnce() && pair.Renamed() {
			for _, h := range at.holes {
				jobs[h.Call] = append(jobs[h.Call], kube.RefOf(pair.Object).Name)
			}
		}
	}
	lasting := map[Call]bool{}
	for _, at := range l.landings {
		for _, h := range at.holes {
			namesJob := slices.ContainsFunc(jobs[h.Call], func(job string) bool {
				return slices.ContainsFunc(occurrences(at.text, job), func(start int) bool { return start <= h.start && h.end <= start+len(job) })
			})
			if !namesJob && !l.Pairs[at.pair].restarts(at.path) {
				lasting[h.Call] = true
			}
		}
	}
	for _, v := range l.values {
		if v.Checksum {
			delete(lasting, v.Call)
		}
	}
	return lasting
}

// Unseen returns the random values that were found nowhere, neither as they are nor in what was made of them.
func (l *Landings) Unseen() []Call {
	seen := map[Call]bool{}
	for _, at := range l.landings {
		for _, h := range at.holes {
			seen[h.Call] = true
		}
	}
	return l.notBehind(seen)
}

// Fleeting returns the random values that do nothing but start pods anew.
func (l *Landings) Fleeting() []Call {
	unseen := l.Unseen()
	return slices.DeleteFunc(l.notBehind(l.Lasting()), func(call Call) bool { return slices.Contains(unseen, call) })
}

// notBehind returns the random values that are not among some values, and that none of those was made of.
func (l *Landings) notBehind(values map[Call]bool) []Call {
	var others []Call
	for _, v := range slices.Backward(l.values) {
		for _, from := range v.From {
			values[from] = values[from] || values[v.Call]
		}
		if !values[v.Call] && random(v.Function) {
			others = append(others, v.Call)
		}
	}
	return others
}

// Offers returns what the earlier objects hold in the places of the lasting values.
func (l *Landings) Offers(past Past) map[Call]Offer {
	lasting, unseen := l.Lasting(), l.Unseen()
	found, places := l.recover(past, lasting)
	offers := map[Call]Offer{}
	// above holds the lasting values that each was made of, however many steps away.
	above := map[Call][]Call{}
	for _, v := range l.values {
		for _, from := range v.From {
			above[v.Call] = append(above[v.Call], above[from]...)
			if lasting[from] {
				above[v.Call] = append(above[v.Call], from)
			}
		}
		offer := past.completed(Offer{Text: found[part{v.Call, false}], Key: found[part{v.Call, true}]})
		if slices.Contains(unseen, v.Call) && v.Key != "" && slices.ContainsFunc(v.From, func(from Call) bool { return offers[from].half() }) {
			offers[v.Call] = Offer{Text: v.Text, Key: v.Key, Unused: true}
		}
		lost := offer.Text == "" && len(places[part{v.Call, false}]) > 0 || offer.Key == "" && len(places[part{v.Call, true}]) > 0
		if lost || offer.Text+offer.Key == "" {
			continue
		}
		// What a chart works out from a value must agree with that wherever else it stands.
		follows := slices.ContainsFunc(above[v.Call], func(from Call) bool {
			_, offered := offers[from]
			return offered || !maps.Equal(places[part{from, false}], places[part{v.Call, false}])
		})
		if follows && !random(v.Function) {
			continue
		}
		offer.Orphan = slices.ContainsFunc(v.From, func(from Call) bool { return !lasting[from] && len(above[from]) == 0 })
		offers[v.Call] = offer
	}
	return offers
}

// where is a field of one of the Pairs.
type where struct {
	pair  int
	place string
}

// recover returns each lasting part's earlier text, and the places where it lands.
func (l *Landings) recover(past Past, lasting map[Call]bool) (map[part]string, map[part]map[where]bool) {
	forms := formsOf(past.Known)
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	s := sought{slices.SortedFunc(maps.Keys(forms), longestFirst), slices.SortedFunc(slices.Values(past.Chosen), longestFirst)}
	earlier := make([]map[string]field, len(past.Objects))
	for i, object := range past.Objects {
		earlier[i] = l.Pairs[i].fieldsOf(object)
	}
	found, ranks, places := map[part]string{}, map[part]int{}, map[part]map[where]bool{}
	for _, at := range l.landings {
		if l.Pairs[at.pair].restarts(at.path) {
			continue
		}
		texts := at.match(layersOf(earlier[at.pair][at.place].text)[at.depth], s)
		for i, h := range at.holes {
			if !lasting[h.Call] {
				continue
			}
			if places[h.part] == nil {
				places[h.part] = map[where]bool{}
			}
			places[h.part][where{at.pair, at.place}] = true

			text, isKnown := forms[texts[i]]
			if !isKnown {
				text = h.escape.undo(texts[i])
			}
			unlikely := len(texts[i]) != h.end-h.start || len(text) >= chanceLength
			if text == "" || !isKnown && !slices.Contains(past.Chosen, text) && unlikely && past.InChart(text) {
				continue
			}
			if strings.HasPrefix(text, "-----BEGIN ") {
				text = strings.TrimSpace(text) + "\n"
			}
			if rank := l.rank(at, h); rank > ranks[h.part] {
				found[h.part], ranks[h.part] = text, rank
			}
		}
	}
	return found, places
}

// rank decides between places that disagree. A Secret's key that holds nothing else is the one that people rotate.
func (l *Landings) rank(at landing, h hole) int {
	rank := 0
	for _, holds := range []bool{true, h.exact, kube.RefOf(l.Pairs[at.pair].Object).Is("", "Secret"), at.whole()} {
		rank *= 2
		if holds {
			rank++
		}
	}
	return rank
}

// formsOf returns known values by each way in which a chart may have written them.
func formsOf(known []Value) map[string]string {
	forms := map[string]string{}
	for _, v := range known {
		for _, text := range []string{v.Text, v.Key} {
			if shapeOf(text) != "" {
				text = strings.TrimSpace(text)
			}
			for _, e := range escapes() {
				forms[e.apply(text)] = text
			}
		}
	}
	delete(forms, "")
	return forms
}

// completed adds the half of a certificate and its key that lands nowhere. An authority's key seldom does.
func (p Past) completed(offer Offer) Offer {
	for _, v := range p.Known {
		if v.Key != "" && (v.Text == offer.Text && offer.Key == "" || v.Key == offer.Key && offer.Text == "") {
			return Offer{Text: v.Text, Key: v.Key}
		}
	}
	return offer
}

// WithoutHalves drops the certificates whose key is lost. As authorities they can sign nothing new.
func WithoutHalves(offers map[Call]Offer) map[Call]Offer {
	offers = maps.Clone(offers)
	maps.DeleteFunc(offers, func(_ Call, o Offer) bool { return o.half() || o.Unused })
	return offers
}

func (o Offer) half() bool { return shapeOf(o.Text) == "certificate" && o.Key == "" }
