import { Route, Switch } from 'wouter';
import { NotFound } from '../pages/elsewhere';

export function Routes() {
  return (
    <Switch>
      <Route component={NotFound} />
    </Switch>
  );
}
