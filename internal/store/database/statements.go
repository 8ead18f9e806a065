package database

// This file keeps SQLite's prepared statements, since parsing one costs more than running it.

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
)

// A longer statement has a list of ids in it, and will not come again.
const maxStatements, maxStatementBytes = 64, 16 << 10

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// cachingConnector makes each of a connector's connections a cachingConn.
type cachingConnector struct{ driver.Connector }

func (c cachingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	full, ok := conn.(sqliteConn)
	if !ok {
		return nil, errors.Join(lacksMethod(reflect.TypeOf(conn)), conn.Close())
	}
	return &cachingConn{full, map[string]statement{}}, nil
}

func lacksMethod(t reflect.Type) error { return fmt.Errorf("the SQLite driver's %v lacks a method", t) }

// cachingConn has no ExecContext or QueryContext, so database/sql prepares each statement, and
// closes it once its rows are read. It uses a connection on one goroutine at a time.
type cachingConn struct {
	sqliteConn
	idle map[string]statement // by their text
}

func (c *cachingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	s := c.idle[query]
	delete(c.idle, query)
	if s == nil {
		prepared, err := c.sqliteConn.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		var ok bool
		if s, ok = prepared.(statement); !ok {
			return nil, errors.Join(lacksMethod(reflect.TypeOf(prepared)), prepared.Close())
		}
	}
	return &cachedStatement{statement: s, conn: c, query: query}, nil
}

func (c *cachingConn) closeIdle() (err error) {
	for _, s := range c.idle {
		err = errors.Join(err, s.Close())
	}
	clear(c.idle)
	return err
}

func (c *cachingConn) Close() error { return errors.Join(c.closeIdle(), c.sqliteConn.Close()) }

type cachedStatement struct {
	statement
	conn  *cachingConn
	query string
	// isReusable says that it has run well, and with arguments. A PRAGMA has none, and may act only when it is prepared.
	isReusable bool
}

func (s *cachedStatement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	result, err := s.statement.ExecContext(ctx, args)
	s.isReusable = err == nil && len(args) > 0
	return result, err
}

func (s *cachedStatement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := s.statement.QueryContext(ctx, args)
	s.isReusable = err == nil && len(args) > 0
	return rows, err
}

func (s *cachedStatement) Close() (err error) {
	if !s.isReusable || len(s.query) > maxStatementBytes || s.conn.idle[s.query] != nil {
		return s.statement.Close()
	}
	if len(s.conn.idle) >= maxStatements {
		err = s.conn.closeIdle()
	}
	s.conn.idle[s.query] = s.statement
	return err
}
