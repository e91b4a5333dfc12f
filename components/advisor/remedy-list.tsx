import { Card } from '@/components/ui/card';
import { CodeBlock } from '@/components/ui/copy-button';
import { PageHeader } from '@/components/ui/page-header';
import { KIT_SETUP, REMEDIES } from './remedies';

export function RemedyList() {
  return (
    <div className="mx-auto max-w-3xl space-y-4">
      <PageHeader
        title="Remedies"
        description="Fixes that belong in the application. Each works in any language; the examples use the kit for Node.js."
      />
      <Card
        title="The kit"
        description="It comes with Cachescope and runs on your own ioredis client. Its full manual is docs/kit.md in the package."
      >
        <CodeBlock text={KIT_SETUP} label="Copy the imports" />
      </Card>
      {Object.entries(REMEDIES).map(([id, { name, trouble, how, code }]) => (
        <Card
          key={id}
          id={id}
          tabIndex={-1}
          title={name}
          description={trouble}
          className="scroll-mt-20 target:border-accent"
        >
          <p className="mb-3">{how}</p>
          <CodeBlock text={code} label={`Copy the example of ${name}`} />
        </Card>
      ))}
    </div>
  );
}
