package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
)

// A period is a flag's length of time, which may also be given in days.
type period time.Duration

const day = 24 * time.Hour

func (p *period) Set(text string) error {
	d, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		d, err = time.ParseDuration(number + "h")
		d = min(d, math.MaxInt64/24) * 24
	} else if text == "off" {
		d, err = 0, nil
	}
	if *p = period(d); err != nil || d < 0 {
		return errors.New("give a time such as 7d, 12h or 30m, or 0 for none")
	}
	return nil
}

func (p period) String() string {
	d := time.Duration(p)
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d > 0 && d%unit.length == 0 {
			return strconv.Itoa(int(d/unit.length)) + unit.name
		}
	}
	return d.String()
}

func (period) Type() string { return "time" }

func (p period) seconds() uint64 { return uint64(math.Ceil(time.Duration(p).Seconds())) }

// A limitFlag is a number within a range.
type limitFlag[T int | int64] struct {
	value       *T
	least, most T
	bytes       bool
}

func countFlag(value *int, least, most int) pflag.Value {
	return limitFlag[int]{value, least, most, false}
}

func sizeFlag[T int | int64](value *T, least, most T) pflag.Value {
	return limitFlag[T]{value, least, most, true}
}

func (l limitFlag[T]) Set(text string) error {
	n, err := strconv.ParseUint(text, 10, 64)
	if l.bytes {
		n, err = humanize.ParseBytes(text)
	}
	if err != nil || n < uint64(l.least) || n > uint64(l.most) {
		return fmt.Errorf("give a %s from %s to %s", strings.ToLower(l.Type()), l.format(l.least), l.format(l.most))
	}
	*l.value = T(n)
	return nil
}

func (l limitFlag[T]) format(n T) string {
	if l.bytes {
		return strings.NewReplacer(".0", "", " ", "").Replace(humanize.IBytes(uint64(n)))
	}
	return strconv.FormatInt(int64(n), 10)
}

func (l limitFlag[T]) String() string { return l.format(*l.value) }

func (l limitFlag[T]) Type() string {
	if l.bytes {
		return "SIZE"
	}
	return "NUMBER"
}
