package database_test

import (
	"database/sql"
	"fmt"
	"testing"

	"example.com/callscript/internal/store/database"
	. "example.com/callscript/internal/test/testkit"
)

func TestADurableSchemaSyncsEveryCommit(t *testing.T) {
	const normal, full = 1, 2
	for durable, want := range map[bool]int{true: full, false: normal} {
		db, err := database.Location{Dir: t.TempDir()}.Open(t.Context(), &database.Schema{Name: "example", Durable: durable})
		Must(t, err)
		var synchronous int
		var journal string
		Must(t, db.QueryRow(`SELECT synchronous, journal_mode FROM pragma_synchronous, pragma_journal_mode`).Scan(&synchronous, &journal))
		Equal(t, synchronous, want)
		Equal(t, journal, "wal")
		Must(t, db.Close())
	}
}

func TestADurableTransactionWaitsForTheDiskAndTheNextDoesNot(t *testing.T) {
	db, err := database.Location{Dir: t.TempDir()}.Open(t.Context(), &database.Schema{Name: "example"})
	Must(t, err)
	var settings []string
	note := func(tx *sql.Tx) error {
		var synchronous, fullfsync int
		err := tx.QueryRow(`SELECT * FROM pragma_synchronous, pragma_fullfsync`).Scan(&synchronous, &fullfsync)
		settings = append(settings, fmt.Sprint(synchronous, fullfsync))
		return err
	}
	Must(t, db.InDurableTx(t.Context(), note))
	Must(t, db.InTx(t.Context(), note))
	Equal(t, settings, []string{"2 1", "1 1"})
	Must(t, db.Close())
}

func TestAStatementThatIsKeptActsAsANewOne(t *testing.T) {
	schema := &database.Schema{Name: "example", Steps: []string{`CREATE TABLE numbers (n integer PRIMARY KEY)`}}
	db, err := database.Location{Dir: t.TempDir()}.Open(t.Context(), schema)
	Must(t, err)
	insert := func(n int) error {
		_, err := db.Exec(`INSERT INTO numbers (n) VALUES ($1)`, n)
		return err
	}
	Must(t, insert(1))
	FailsWith(t, insert(1), "UNIQUE")
	Must(t, insert(2))
	_, err = db.Exec(`ALTER TABLE numbers ADD other integer`)
	Must(t, err)
	Must(t, insert(3))

	const above = `SELECT n FROM numbers WHERE n > $1 ORDER BY n`
	var pairs []string
	Must(t, db.InTx(t.Context(), func(tx *sql.Tx) error {
		Must(t, tx.QueryRow(above, 0).Scan(new(int))) // it leaves rows unread
		outer, err := tx.Query(above, 0)
		Must(t, err)
		defer outer.Close()
		for n, next := 0, 0; outer.Next(); next = 0 {
			Must(t, outer.Scan(&n))
			_ = tx.QueryRow(above, n).Scan(&next) // the last has none
			pairs = append(pairs, fmt.Sprint(n, next))
		}
		return outer.Err()
	}))
	Equal(t, fmt.Sprint(pairs), "[1 2 2 3 3 0]")

	for i := range 500 { // more than are kept
		var sum int
		Must(t, db.QueryRow(fmt.Sprint(`SELECT $1 + `, i%250), i).Scan(&sum))
		Equal(t, sum, i+i%250)
	}
	Must(t, db.Close())
}
