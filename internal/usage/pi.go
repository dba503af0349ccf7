package usage

// piDecoder reads one of Pi's logs.
type piDecoder struct{ notes }

func (d *piDecoder) whole(head []byte) bool { return string(valueOf(head, `"role"`)) == "assistant" }

func (d *piDecoder) decode(line []byte) {
	switch role, kind := string(valueOf(first(line, 512), `"role"`)), string(valueOf(first(line, 512), `"type"`)); {
	case kind == "session":
		d.add(entry{kind: opened, Record: Record{Thread: string(valueOf(line, `"id"`))}})
	case role == "toolResult":
		d.result(valueOf(line, `"toolCallId"`), line)
	case role == "user":
		d.add(entry{kind: prompted})
		d.message(line)
	case kind == "custom_message":
		d.message(line)
	case role == "assistant" || role == "" && string(valueOf(line, `"role"`)) == "assistant":
		d.response(line)
	case kind == "":
		d.unknown(line)
	}
}

func (d *piDecoder) response(line []byte) {
	var r response
	var id []byte
	c := d.cursor.on(line)
	for key := range c.object() {
		switch string(key) {
		case "id":
			id = c.text()
		case "timestamp":
			r.timestamp = c.text()
		case "message":
			r.message(c, &tokenKeys{"input", "cacheRead", "cacheWrite", "output"})
		}
	}
	if flaw := c.end(); flaw != "" {
		d.damage(flaw)
	} else if refused := r.counted && r.tokens.Total() == 0; !refused {
		d.bill(string(id)+" "+string(r.timestamp), &r)
	}
}
